interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799508343, "services": []}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:39641/v1/models
  response:
    body:
      string: '{"data": [{"id": "my-model"}, {"id": "gpt-6-luna"}, {"id": "claude-haiku-4-5"},
        {"id": "gemini-2.5-flash"}]}'
    headers:
      content-type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "tool_choice": "auto", "tools": [{"type": "function",
      "function": {"name": "tide", "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string"}}, "required": ["port"], "type": "object"}, "description":
      "High water at a port."}}], "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "Go"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"0"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "tool_choice": "none", "tools": [{"type": "function",
      "function": {"name": "tide", "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string"}}, "required": ["port"], "type": "object"}, "description":
      "High water at a port."}}], "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "Go"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"1"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "tool_choice": "required", "tools": [{"type": "function",
      "function": {"name": "tide", "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string"}}, "required": ["port"], "type": "object"}, "description":
      "High water at a port."}}], "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "Go"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"2"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "tool_choice": {"type": "function", "function": {"name":
      "tide"}}, "tools": [{"type": "function", "function": {"name": "tide", "parameters":
      {"additionalProperties": false, "properties": {"port": {"type": "string"}},
      "required": ["port"], "type": "object"}, "description": "High water at a port."}}],
      "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "user", "content": "Go"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"3"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stop": "END", "stream": true, "stream_options":
      {"include_usage": true}, "messages": [{"role": "user", "content": "Go"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"4"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stop": ["A", "B"], "stream": true, "stream_options":
      {"include_usage": true}, "messages": [{"role": "user", "content": "Go"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"5"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "Go"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"6"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:39641/v1/models
  response:
    body:
      string: '{"data": [{"id": "my-model"}, {"id": "gpt-6-luna"}, {"id": "claude-haiku-4-5"},
        {"id": "gemini-2.5-flash"}]}'
    headers:
      content-type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "gpt-6-luna", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "tool_choice": "auto", "tools": [{"strict": false, "parameters": {"additionalProperties":
      false, "properties": {"port": {"type": "string"}}, "required": ["port"], "type":
      "object"}, "name": "tide", "type": "function", "description": "High water at
      a port."}], "input": [{"type": "message", "role": "user", "content": [{"type":
      "input_text", "text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"0"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"0","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"0","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "gpt-6-luna", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "tool_choice": "none", "tools": [{"strict": false, "parameters": {"additionalProperties":
      false, "properties": {"port": {"type": "string"}}, "required": ["port"], "type":
      "object"}, "name": "tide", "type": "function", "description": "High water at
      a port."}], "input": [{"type": "message", "role": "user", "content": [{"type":
      "input_text", "text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"1"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"1","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"1","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "gpt-6-luna", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "tool_choice": "required", "tools": [{"strict": false, "parameters": {"additionalProperties":
      false, "properties": {"port": {"type": "string"}}, "required": ["port"], "type":
      "object"}, "name": "tide", "type": "function", "description": "High water at
      a port."}], "input": [{"type": "message", "role": "user", "content": [{"type":
      "input_text", "text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"2"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"2","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"2","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "gpt-6-luna", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "tool_choice": {"type": "function", "name": "tide"}, "tools": [{"strict": false,
      "parameters": {"additionalProperties": false, "properties": {"port": {"type":
      "string"}}, "required": ["port"], "type": "object"}, "name": "tide", "type":
      "function", "description": "High water at a port."}], "input": [{"type": "message",
      "role": "user", "content": [{"type": "input_text", "text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"3"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"3","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"3","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "gpt-6-luna", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "tools": [{"type": "web_search"}], "input": [{"type": "message", "role": "user",
      "content": [{"type": "input_text", "text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"4"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"4","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"4","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "gpt-6-luna", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "input": [{"type": "message", "role": "user", "content": [{"type": "input_text",
      "text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"5"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"5","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"5","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:39641/v1/models?limit=1000
  response:
    body:
      string: '{"data": [{"id": "my-model"}, {"id": "gpt-6-luna"}, {"id": "claude-haiku-4-5"},
        {"id": "gemini-2.5-flash"}]}'
    headers:
      content-type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "claude-haiku-4-5", "tool_choice": {"type": "auto"}, "max_tokens":
      64000, "tools": [{"name": "tide", "input_schema": {"additionalProperties": false,
      "properties": {"port": {"type": "string"}}, "required": ["port"], "type": "object"},
      "type": "custom", "description": "High water at a port."}], "stream": true,
      "messages": [{"role": "user", "content": [{"type": "text", "text": "Go", "cache_control":
      {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"0"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":5}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "claude-haiku-4-5", "tool_choice": {"type": "none"}, "max_tokens":
      64000, "tools": [{"name": "tide", "input_schema": {"additionalProperties": false,
      "properties": {"port": {"type": "string"}}, "required": ["port"], "type": "object"},
      "type": "custom", "description": "High water at a port."}], "stream": true,
      "messages": [{"role": "user", "content": [{"type": "text", "text": "Go", "cache_control":
      {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"1"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":5}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "claude-haiku-4-5", "tool_choice": {"type": "any"}, "max_tokens":
      64000, "tools": [{"name": "tide", "input_schema": {"additionalProperties": false,
      "properties": {"port": {"type": "string"}}, "required": ["port"], "type": "object"},
      "type": "custom", "description": "High water at a port."}], "stream": true,
      "messages": [{"role": "user", "content": [{"type": "text", "text": "Go", "cache_control":
      {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"2"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":5}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "claude-haiku-4-5", "tool_choice": {"type": "tool", "name": "tide"},
      "max_tokens": 64000, "tools": [{"name": "tide", "input_schema": {"additionalProperties":
      false, "properties": {"port": {"type": "string"}}, "required": ["port"], "type":
      "object"}, "type": "custom", "description": "High water at a port."}], "stream":
      true, "messages": [{"role": "user", "content": [{"type": "text", "text": "Go",
      "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"3"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":5}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "claude-haiku-4-5", "stop_sequences": ["END"], "max_tokens":
      64000, "stream": true, "messages": [{"role": "user", "content": [{"type": "text",
      "text": "Go", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"4"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":5}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "claude-haiku-4-5", "stop_sequences": ["A", "B"], "max_tokens":
      64000, "stream": true, "messages": [{"role": "user", "content": [{"type": "text",
      "text": "Go", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"5"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":5}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "claude-haiku-4-5", "max_tokens": 64000, "tools": [{"type": "web_search_20250305",
      "name": "web_search"}], "stream": true, "messages": [{"role": "user", "content":
      [{"type": "text", "text": "Go", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"6"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":5}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "claude-haiku-4-5", "thinking": {"type": "enabled", "budget_tokens":
      1024}, "max_tokens": 64000, "stream": true, "messages": [{"role": "user", "content":
      [{"type": "text", "text": "Go", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"7"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":5}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "claude-haiku-4-5", "thinking": {"type": "enabled", "budget_tokens":
      2000}, "max_tokens": 64000, "stream": true, "messages": [{"role": "user", "content":
      [{"type": "text", "text": "Go", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"8"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":5}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "claude-haiku-4-5", "max_tokens": 64000, "stream": true, "messages":
      [{"role": "user", "content": [{"type": "text", "text": "Go", "cache_control":
      {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"9"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":5}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:39641/v1/models?pageSize=1000
  response:
    body:
      string: '{"models": [{"id": null, "name": "models/my-model"}, {"id": null, "name":
        "models/gpt-6-luna"}, {"id": null, "name": "models/claude-haiku-4-5"}, {"id":
        null, "name": "models/gemini-2.5-flash"}]}'
    headers:
      content-type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"tools": [{"function_declarations": [{"name": "tide", "description": "High
      water at a port.", "parameters": {"properties": {"port": {"type": "string"}},
      "required": ["port"], "type": "object"}}]}], "toolConfig": {"functionCallingConfig":
      {"mode": "AUTO"}}, "contents": [{"role": "user", "parts": [{"text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"0"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"tools": [{"function_declarations": [{"name": "tide", "description": "High
      water at a port.", "parameters": {"properties": {"port": {"type": "string"}},
      "required": ["port"], "type": "object"}}]}], "toolConfig": {"functionCallingConfig":
      {"mode": "NONE"}}, "contents": [{"role": "user", "parts": [{"text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"1"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"tools": [{"function_declarations": [{"name": "tide", "description": "High
      water at a port.", "parameters": {"properties": {"port": {"type": "string"}},
      "required": ["port"], "type": "object"}}]}], "toolConfig": {"functionCallingConfig":
      {"mode": "ANY"}}, "contents": [{"role": "user", "parts": [{"text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"2"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"tools": [{"function_declarations": [{"name": "tide", "description": "High
      water at a port.", "parameters": {"properties": {"port": {"type": "string"}},
      "required": ["port"], "type": "object"}}]}], "toolConfig": {"functionCallingConfig":
      {"mode": "ANY", "allowed_function_names": ["tide"]}}, "contents": [{"role":
      "user", "parts": [{"text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"3"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"generationConfig": {"stop_sequences": ["END"]}, "contents": [{"role":
      "user", "parts": [{"text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"4"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"generationConfig": {"stop_sequences": ["A", "B"]}, "contents": [{"role":
      "user", "parts": [{"text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"5"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"tools": [{"googleSearch": {}}], "contents": [{"role": "user", "parts":
      [{"text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"6"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"generationConfig": {"thinkingConfig": {"includeThoughts": true, "thinkingBudget":
      1024}}, "contents": [{"role": "user", "parts": [{"text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"7"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"generationConfig": {"thinkingConfig": {"includeThoughts": true, "thinkingBudget":
      2000}}, "contents": [{"role": "user", "parts": [{"text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"8"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"contents": [{"role": "user", "parts": [{"text": "Go"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39641/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"9"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
