interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799143737, "services": [{"name": "deepseek"}]}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:38995/v1/models
  response:
    body:
      string: '{"data": [{"id": "deepseek-flash"}]}'
    headers:
      content-type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "deepseek-flash", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "Why is the sky blue?"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Well"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        1."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "system", "content": "Be brief."}, {"role": "user",
      "content": " Two \n\nparts\n"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        2."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "max_tokens": 9000, "thinking": {"type": "enabled"},
      "reasoning_effort": "high", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "Think hard."}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Well"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        3."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "max_tokens": 5, "stream": true, "stream_options":
      {"include_usage": true}, "messages": [{"role": "user", "content": "Say little."}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        4."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "temperature": 0.5, "top_p": 0.9, "stream":
      true, "stream_options": {"include_usage": true}, "messages": [{"role": "user",
      "content": "Be warm."}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Well"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        5."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "Stream \u00e9 \ud83d\ude00
      \u2028"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        6."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "response_format": {"type": "json_object"},
      "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "system", "content": "You label.\n\nReply with only a JSON value that matches
      this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}"},
      {"role": "user", "content": "Label: lovely"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"{\"mood\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        \"glad\","},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        \"stars\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        1}"},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "response_format": {"type": "json_object"},
      "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "system", "content": "Reply with only a JSON value that matches this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}"},
      {"role": "user", "content": "Label: mend"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"{\"mood\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        \"bored\"}"},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "response_format": {"type": "json_object"},
      "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "system", "content": "Reply with only a JSON value that matches this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}"},
      {"role": "user", "content": "Label: mend"}, {"role": "assistant", "content":
      "{\"mood\": \"bored\"}", "reasoning_content": ""}, {"role": "user", "content":
      "That does not match the schema: mood: Input should be ''glad'' or ''cross'';
      stars: Field required\nReply with only a JSON value that matches this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"{\"mood\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        \"glad\","},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        \"stars\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        2}"},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "response_format": {"type": "json_object"},
      "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "system", "content": "Reply with only a JSON value that matches this JSON Schema:\n{\"type\":\"object\",\"properties\":{\"value\":{\"items\":{\"type\":\"string\"},\"type\":\"array\"}},\"required\":[\"value\"],\"additionalProperties\":false}"},
      {"role": "user", "content": "List: ports"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"{\"value\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        [\"Oban\"]}"},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "tools": [{"type": "function", "function":
      {"name": "tide", "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "description": "High water
      at a port."}}], "stream": true, "stream_options": {"include_usage": true}, "messages":
      [{"role": "user", "content": "Tides: Oban and Wick?"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Hmm"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Looking."},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_0","type":"function","function":{"name":"tide","arguments":""}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"{\"port"}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\":
        \"A\"}"}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":1,"id":"call_1","type":"function","function":{"name":"tide","arguments":""}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":1,"function":{"arguments":"{\"port"}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":1,"function":{"arguments":"\":
        \"B\"}"}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]}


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
    body: '{"model": "deepseek-flash", "tools": [{"type": "function", "function":
      {"name": "tide", "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "description": "High water
      at a port."}}], "stream": true, "stream_options": {"include_usage": true}, "messages":
      [{"role": "user", "content": "Tides: Oban and Wick?"}, {"role": "assistant",
      "content": "Looking.", "tool_calls": [{"id": "call_0", "type": "function", "function":
      {"name": "tide", "arguments": "{\"port\": \"A\"}"}}, {"id": "call_1", "type":
      "function", "function": {"name": "tide", "arguments": "{\"port\": \"B\"}"}}],
      "reasoning_content": "Hmm"}, {"role": "tool", "content": "A at 06:10", "tool_call_id":
      "call_0"}, {"role": "tool", "content": "B at 06:10", "tool_call_id": "call_1"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        12."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "tools": [{"type": "function", "function":
      {"name": "tide", "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "description": "High water
      at a port."}}], "stream": true, "stream_options": {"include_usage": true}, "messages":
      [{"role": "user", "content": "Tides: wrongly"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Hmm"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Looking."},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_0","type":"function","function":{"name":"tide","arguments":""}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"{\"days"}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\":
        \"x\"}"}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]}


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
    body: '{"model": "deepseek-flash", "tools": [{"type": "function", "function":
      {"name": "tide", "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "description": "High water
      at a port."}}], "stream": true, "stream_options": {"include_usage": true}, "messages":
      [{"role": "user", "content": "Tides: wrongly"}, {"role": "assistant", "content":
      "Looking.", "tool_calls": [{"id": "call_0", "type": "function", "function":
      {"name": "tide", "arguments": "{\"days\": \"x\"}"}}], "reasoning_content": "Hmm"},
      {"role": "tool", "content": "Error: invalid arguments for tide. port: Missing
      required keyword only argument; days: Input should be a valid integer, unable
      to parse string as an integer", "tool_call_id": "call_0"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        14."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "tools": [{"type": "function", "function":
      {"name": "tide", "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "description": "High water
      at a port."}}], "stream": true, "stream_options": {"include_usage": true}, "messages":
      [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hello"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Well"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        15."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "tools": [{"type": "function", "function":
      {"name": "tide", "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "description": "High water
      at a port."}}], "stream": true, "stream_options": {"include_usage": true}, "messages":
      [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hello"},
      {"role": "assistant", "content": "Reply number 15.", "reasoning_content": "Well"},
      {"role": "user", "content": "Tides: again?"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Hmm"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Looking."},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_0","type":"function","function":{"name":"tide","arguments":""}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"{\"port"}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\":
        \"A\"}"}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":1,"id":"call_1","type":"function","function":{"name":"tide","arguments":""}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":1,"function":{"arguments":"{\"port"}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"tool_calls":[{"index":1,"function":{"arguments":"\":
        \"B\"}"}}]},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]}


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
    body: '{"model": "deepseek-flash", "tools": [{"type": "function", "function":
      {"name": "tide", "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "description": "High water
      at a port."}}], "stream": true, "stream_options": {"include_usage": true}, "messages":
      [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hello"},
      {"role": "assistant", "content": "Reply number 15.", "reasoning_content": "Well"},
      {"role": "user", "content": "Tides: again?"}, {"role": "assistant", "content":
      "Looking.", "tool_calls": [{"id": "call_0", "type": "function", "function":
      {"name": "tide", "arguments": "{\"port\": \"A\"}"}}, {"id": "call_1", "type":
      "function", "function": {"name": "tide", "arguments": "{\"port\": \"B\"}"}}],
      "reasoning_content": "Hmm"}, {"role": "tool", "content": "A at 06:10", "tool_call_id":
      "call_0"}, {"role": "tool", "content": "B at 06:10", "tool_call_id": "call_1"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Well"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        17."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "tools": [{"type": "function", "function":
      {"name": "tide", "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "description": "High water
      at a port."}}], "stream": true, "stream_options": {"include_usage": true}, "messages":
      [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hello"},
      {"role": "assistant", "content": "Reply number 15.", "reasoning_content": "Well"},
      {"role": "user", "content": "Tides: again?"}, {"role": "assistant", "content":
      "Looking.", "tool_calls": [{"id": "call_0", "type": "function", "function":
      {"name": "tide", "arguments": "{\"port\": \"A\"}"}}, {"id": "call_1", "type":
      "function", "function": {"name": "tide", "arguments": "{\"port\": \"B\"}"}}],
      "reasoning_content": "Hmm"}, {"role": "tool", "content": "A at 06:10", "tool_call_id":
      "call_0"}, {"role": "tool", "content": "B at 06:10", "tool_call_id": "call_1"},
      {"role": "assistant", "content": "Reply number 17.", "reasoning_content": "Well"},
      {"role": "user", "content": "Thanks"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        18."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "system", "content": "Rhyme."}, {"role": "user",
      "content": "cat"}, {"role": "assistant", "content": "hat", "reasoning_content":
      ""}, {"role": "developer", "content": "Be terse."}, {"role": "user", "content":
      "dog"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Well"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        19."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "response_format": {"type": "json_object"},
      "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "system", "content": "Reply with only a JSON value that matches this JSON Schema:\n{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}"},
      {"role": "system", "content": [{"type": "text", "text": "One"}, {"type": "text",
      "text": "two "}]}, {"role": "user", "content": [{"type": "text", "text": "One"},
      {"type": "text", "text": "two "}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        20."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "response_format": {"type": "json_schema",
      "json_schema": {"name": "source", "schema": {"properties": {"page": {"anyOf":
      [{"format": "uri", "maxLength": 2083, "minLength": 1, "type": "string"}, {"type":
      "null"}], "default": null, "title": "Page"}}, "title": "Source", "type": "object"}}},
      "stream": true, "stream_options": {"include_usage": true}, "seed": 1, "messages":
      [{"role": "user", "content": "In JSON"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Well"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        21."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "response_format": {"type": "json_object"},
      "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "system", "content": "You label.\n\nReply with only a JSON value that matches
      this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}"},
      {"role": "user", "content": "Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. \n\nLovely."}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"{\"mood\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        \"glad\","},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        \"stars\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        4}"},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "response_format": {"type": "json_object"},
      "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "system", "content": "You label.\n\nReply with only a JSON value that matches
      this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}"},
      {"role": "user", "content": "Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. \n\nIt broke."}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"{\"mood\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        \"glad\","},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        \"stars\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        1}"},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "response_format": {"type": "json_object"},
      "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "system", "content": "You label.\n\nReply with only a JSON value that matches
      this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}"},
      {"role": "user", "content": "Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. \n\nLoud."}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"{\"mood\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        \"glad\","},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        \"stars\":"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        2}"},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "one"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Well"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        25."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "two"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        26."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "three"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"reasoning_content":"Well"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        27."},"finish_reason":null}]}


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
    body: '{"model": "deepseek-flash", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "Overflow"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: '{"error": {"message": "prompt is too long: 9000 tokens > 4096 maximum"}}'
    headers:
      content-type:
      - application/json
    status:
      code: 400
      message: Bad Request
- request:
    body: '{"model": "deepseek-flash", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "Flaky"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: '{"error": {"message": "It failed."}}'
    headers:
      content-type:
      - application/json
      retry-after:
      - '0.01'
    status:
      code: 503
      message: Service Unavailable
- request:
    body: '{"model": "deepseek-flash", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "Flaky"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:38995/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Reply"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        number"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        30."},"finish_reason":null}]}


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
version: 1
