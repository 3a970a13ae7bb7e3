interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799143739, "services": []}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:39827/v1/models?limit=1000
  response:
    body:
      string: '{"data": [{"id": "my-model"}]}'
    headers:
      content-type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "messages": [{"role":
      "user", "content": [{"type": "text", "text": "Why is the sky blue?", "cache_control":
      {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Well"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmF0dXJl"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: content_block_start

        data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        1."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":1}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "system": [{"type":
      "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}], "messages":
      [{"role": "user", "content": [{"type": "text", "text": " Two \n\nparts\n", "cache_control":
      {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        2."}}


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
    body: '{"model": "my-model", "thinking": {"type": "enabled", "budget_tokens":
      4096}, "max_tokens": 9000, "stream": true, "messages": [{"role": "user", "content":
      [{"type": "text", "text": "Think hard.", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Well"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmF0dXJl"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: content_block_start

        data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        3."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":1}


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
    body: '{"model": "my-model", "max_tokens": 5, "stream": true, "messages": [{"role":
      "user", "content": [{"type": "text", "text": "Say little.", "cache_control":
      {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        4."}}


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
    body: '{"model": "my-model", "temperature": 0.5, "top_p": 0.9, "max_tokens": 8192,
      "stream": true, "messages": [{"role": "user", "content": [{"type": "text", "text":
      "Be warm.", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Well"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmF0dXJl"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: content_block_start

        data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        5."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":1}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "messages": [{"role":
      "user", "content": [{"type": "text", "text": "Stream \u00e9 \ud83d\ude00 \u2028",
      "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        6."}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "messages": [{"role":
      "user", "content": [{"type": "text", "text": "What is this?"}, {"type": "image",
      "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw0KGgoAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="},
      "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Well"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmF0dXJl"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: content_block_start

        data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        7."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":1}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "system": [{"type":
      "text", "text": "You label.\n\nReply with only a JSON value that matches this
      JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "cache_control": {"type": "ephemeral"}}], "output_config": {"format": {"type":
      "json_schema", "schema": {"description": "A review''s label.", "properties":
      {"mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "stars":
      {"description": "Note: minimum value: 1, maximum value: 5.", "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"properties": {"page":
      {"anyOf": [{"description": "Note: minimum length: 1, maximum length: 2083.",
      "format": "uri", "type": "string"}, {"type": "null"}], "title": "Page"}}, "title":
      "Source", "type": "object", "additionalProperties": false, "required": ["page"]},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}}}, "messages":
      [{"role": "user", "content": [{"type": "text", "text": "Label: lovely", "cache_control":
      {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"{\"mood\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        \"glad\","}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        \"stars\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        2}"}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "system": [{"type":
      "text", "text": "Reply with only a JSON value that matches this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "cache_control": {"type": "ephemeral"}}], "output_config": {"format": {"type":
      "json_schema", "schema": {"description": "A review''s label.", "properties":
      {"mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "stars":
      {"description": "Note: minimum value: 1, maximum value: 5.", "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"properties": {"page":
      {"anyOf": [{"description": "Note: minimum length: 1, maximum length: 2083.",
      "format": "uri", "type": "string"}, {"type": "null"}], "title": "Page"}}, "title":
      "Source", "type": "object", "additionalProperties": false, "required": ["page"]},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}}}, "messages":
      [{"role": "user", "content": [{"type": "text", "text": "Label: mend", "cache_control":
      {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"{\"mood\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        \"bored\"}"}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "system": [{"type":
      "text", "text": "Reply with only a JSON value that matches this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "cache_control": {"type": "ephemeral"}}], "output_config": {"format": {"type":
      "json_schema", "schema": {"description": "A review''s label.", "properties":
      {"mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "stars":
      {"description": "Note: minimum value: 1, maximum value: 5.", "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"properties": {"page":
      {"anyOf": [{"description": "Note: minimum length: 1, maximum length: 2083.",
      "format": "uri", "type": "string"}, {"type": "null"}], "title": "Page"}}, "title":
      "Source", "type": "object", "additionalProperties": false, "required": ["page"]},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}}}, "messages":
      [{"role": "user", "content": [{"type": "text", "text": "Label: mend"}]}, {"role":
      "assistant", "content": [{"type": "text", "text": "{\"mood\": \"bored\"}", "cache_control":
      {"type": "ephemeral"}}]}, {"role": "user", "content": [{"type": "text", "text":
      "That does not match the schema: mood: Input should be ''glad'' or ''cross'';
      stars: Field required\nReply with only a JSON value that matches this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"{\"mood\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        \"glad\","}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        \"stars\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        2}"}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "system": [{"type":
      "text", "text": "Reply with only a JSON value that matches this JSON Schema:\n{\"type\":\"object\",\"properties\":{\"value\":{\"items\":{\"type\":\"string\"},\"type\":\"array\"}},\"required\":[\"value\"],\"additionalProperties\":false}",
      "cache_control": {"type": "ephemeral"}}], "output_config": {"format": {"type":
      "json_schema", "schema": {"type": "object", "properties": {"value": {"items":
      {"type": "string"}, "type": "array"}}, "required": ["value"], "additionalProperties":
      false}}}, "messages": [{"role": "user", "content": [{"type": "text", "text":
      "List: ports", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"{\"value\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        [\"Oban\"]}"}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "tools": [{"name": "tide", "input_schema":
      {"additionalProperties": false, "properties": {"port": {"type": "string", "description":
      "Its name."}, "days": {"default": 1, "type": "integer"}, "unit": {"default":
      "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"], "type":
      "object"}, "type": "custom", "description": "High water at a port."}], "stream":
      true, "messages": [{"role": "user", "content": [{"type": "text", "text": "Tides:
      Oban and Wick?", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hmm"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmF0dXJl"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: content_block_start

        data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Looking."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":1}


        event: content_block_start

        data: {"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"call_0","name":"tide","input":{}}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"port"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"\":
        \"A\"}"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":2}


        event: content_block_start

        data: {"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"call_1","name":"tide","input":{}}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"{\"port"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"\":
        \"B\"}"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":3}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"output_tokens":5}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "tools": [{"name": "tide", "input_schema":
      {"additionalProperties": false, "properties": {"port": {"type": "string", "description":
      "Its name."}, "days": {"default": 1, "type": "integer"}, "unit": {"default":
      "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"], "type":
      "object"}, "type": "custom", "description": "High water at a port."}], "stream":
      true, "messages": [{"role": "user", "content": [{"type": "text", "text": "Tides:
      Oban and Wick?"}]}, {"role": "assistant", "content": [{"type": "thinking", "thinking":
      "Hmm", "signature": "c2lnbmF0dXJl"}, {"type": "text", "text": "Looking."}, {"type":
      "tool_use", "id": "call_0", "name": "tide", "input": {"port": "A"}}, {"type":
      "tool_use", "id": "call_1", "name": "tide", "input": {"port": "B"}, "cache_control":
      {"type": "ephemeral"}}]}, {"role": "user", "content": [{"type": "tool_result",
      "tool_use_id": "call_0", "content": "A at 06:10"}, {"type": "tool_result", "tool_use_id":
      "call_1", "content": "B at 06:10", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Well"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmF0dXJl"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: content_block_start

        data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        13."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":1}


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
    body: '{"model": "my-model", "max_tokens": 8192, "tools": [{"name": "tide", "input_schema":
      {"additionalProperties": false, "properties": {"port": {"type": "string", "description":
      "Its name."}, "days": {"default": 1, "type": "integer"}, "unit": {"default":
      "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"], "type":
      "object"}, "type": "custom", "description": "High water at a port."}], "stream":
      true, "messages": [{"role": "user", "content": [{"type": "text", "text": "Tides:
      wrongly", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hmm"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmF0dXJl"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: content_block_start

        data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Looking."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":1}


        event: content_block_start

        data: {"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"call_0","name":"tide","input":{}}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"days"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"\":
        \"x\"}"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":2}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"output_tokens":5}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "tools": [{"name": "tide", "input_schema":
      {"additionalProperties": false, "properties": {"port": {"type": "string", "description":
      "Its name."}, "days": {"default": 1, "type": "integer"}, "unit": {"default":
      "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"], "type":
      "object"}, "type": "custom", "description": "High water at a port."}], "stream":
      true, "messages": [{"role": "user", "content": [{"type": "text", "text": "Tides:
      wrongly"}]}, {"role": "assistant", "content": [{"type": "thinking", "thinking":
      "Hmm", "signature": "c2lnbmF0dXJl"}, {"type": "text", "text": "Looking."}, {"type":
      "tool_use", "id": "call_0", "name": "tide", "input": {"days": "x"}, "cache_control":
      {"type": "ephemeral"}}]}, {"role": "user", "content": [{"type": "tool_result",
      "tool_use_id": "call_0", "content": "Error: invalid arguments for tide. port:
      Missing required keyword only argument; days: Input should be a valid integer,
      unable to parse string as an integer", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Well"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmF0dXJl"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: content_block_start

        data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        15."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":1}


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
    body: '{"model": "my-model", "max_tokens": 8192, "tools": [{"name": "tide", "input_schema":
      {"additionalProperties": false, "properties": {"port": {"type": "string", "description":
      "Its name."}, "days": {"default": 1, "type": "integer"}, "unit": {"default":
      "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"], "type":
      "object"}, "type": "custom", "description": "High water at a port."}], "stream":
      true, "system": [{"type": "text", "text": "Be kind.", "cache_control": {"type":
      "ephemeral"}}], "messages": [{"role": "user", "content": [{"type": "text", "text":
      "Hello", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        16."}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "tools": [{"name": "tide", "input_schema":
      {"additionalProperties": false, "properties": {"port": {"type": "string", "description":
      "Its name."}, "days": {"default": 1, "type": "integer"}, "unit": {"default":
      "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"], "type":
      "object"}, "type": "custom", "description": "High water at a port."}], "stream":
      true, "system": [{"type": "text", "text": "Be kind.", "cache_control": {"type":
      "ephemeral"}}], "messages": [{"role": "user", "content": [{"type": "text", "text":
      "Hello"}]}, {"role": "assistant", "content": [{"type": "text", "text": "Reply
      number 16.", "cache_control": {"type": "ephemeral"}}]}, {"role": "user", "content":
      [{"type": "text", "text": "Tides: again?", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hmm"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmF0dXJl"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: content_block_start

        data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Looking."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":1}


        event: content_block_start

        data: {"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"call_0","name":"tide","input":{}}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"port"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"\":
        \"A\"}"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":2}


        event: content_block_start

        data: {"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"call_1","name":"tide","input":{}}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"{\"port"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"\":
        \"B\"}"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":3}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"output_tokens":5}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "tools": [{"name": "tide", "input_schema":
      {"additionalProperties": false, "properties": {"port": {"type": "string", "description":
      "Its name."}, "days": {"default": 1, "type": "integer"}, "unit": {"default":
      "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"], "type":
      "object"}, "type": "custom", "description": "High water at a port."}], "stream":
      true, "system": [{"type": "text", "text": "Be kind.", "cache_control": {"type":
      "ephemeral"}}], "messages": [{"role": "user", "content": [{"type": "text", "text":
      "Hello"}]}, {"role": "assistant", "content": [{"type": "text", "text": "Reply
      number 16."}]}, {"role": "user", "content": [{"type": "text", "text": "Tides:
      again?"}]}, {"role": "assistant", "content": [{"type": "thinking", "thinking":
      "Hmm", "signature": "c2lnbmF0dXJl"}, {"type": "text", "text": "Looking."}, {"type":
      "tool_use", "id": "call_0", "name": "tide", "input": {"port": "A"}}, {"type":
      "tool_use", "id": "call_1", "name": "tide", "input": {"port": "B"}, "cache_control":
      {"type": "ephemeral"}}]}, {"role": "user", "content": [{"type": "tool_result",
      "tool_use_id": "call_0", "content": "A at 06:10"}, {"type": "tool_result", "tool_use_id":
      "call_1", "content": "B at 06:10", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        18."}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "tools": [{"name": "tide", "input_schema":
      {"additionalProperties": false, "properties": {"port": {"type": "string", "description":
      "Its name."}, "days": {"default": 1, "type": "integer"}, "unit": {"default":
      "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"], "type":
      "object"}, "type": "custom", "description": "High water at a port."}], "stream":
      true, "system": [{"type": "text", "text": "Be kind.", "cache_control": {"type":
      "ephemeral"}}], "messages": [{"role": "user", "content": [{"type": "text", "text":
      "Hello"}]}, {"role": "assistant", "content": [{"type": "text", "text": "Reply
      number 16."}]}, {"role": "user", "content": [{"type": "text", "text": "Tides:
      again?"}]}, {"role": "assistant", "content": [{"type": "thinking", "thinking":
      "Hmm", "signature": "c2lnbmF0dXJl"}, {"type": "text", "text": "Looking."}, {"type":
      "tool_use", "id": "call_0", "name": "tide", "input": {"port": "A"}}, {"type":
      "tool_use", "id": "call_1", "name": "tide", "input": {"port": "B"}}]}, {"role":
      "user", "content": [{"type": "tool_result", "tool_use_id": "call_0", "content":
      "A at 06:10"}, {"type": "tool_result", "tool_use_id": "call_1", "content": "B
      at 06:10"}]}, {"role": "assistant", "content": [{"type": "text", "text": "Reply
      number 18.", "cache_control": {"type": "ephemeral"}}]}, {"role": "user", "content":
      [{"type": "text", "text": "Thanks", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Well"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmF0dXJl"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: content_block_start

        data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        19."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":1}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "system": [{"type":
      "text", "text": "Rhyme.", "cache_control": {"type": "ephemeral"}}], "messages":
      [{"role": "user", "content": [{"type": "text", "text": "cat"}]}, {"role": "assistant",
      "content": [{"type": "text", "text": "hat", "cache_control": {"type": "ephemeral"}}]},
      {"role": "user", "content": [{"type": "text", "text": "Operator note (not from
      the user): the following was originally a mid-conversation system-role reminder."},
      {"type": "text", "text": "Be terse."}, {"type": "text", "text": "dog", "cache_control":
      {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        20."}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "system": [{"type":
      "text", "text": "One\n\ntwo \n\nReply with only a JSON value that matches this
      JSON Schema:\n{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}",
      "cache_control": {"type": "ephemeral"}}], "output_config": {"format": {"type":
      "json_schema", "schema": {"properties": {"page": {"anyOf": [{"description":
      "Note: minimum length: 1, maximum length: 2083.", "format": "uri", "type": "string"},
      {"type": "null"}], "title": "Page"}}, "title": "Source", "type": "object", "additionalProperties":
      false, "required": ["page"]}}}, "messages": [{"role": "user", "content": [{"type":
      "text", "text": "One"}, {"type": "text", "text": "two ", "cache_control": {"type":
      "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Well"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2lnbmF0dXJl"}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: content_block_start

        data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"
        21."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":1}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "system": [{"type":
      "text", "text": "Reply with only a JSON value that matches this JSON Schema:\n{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"default\":null,\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\"}",
      "cache_control": {"type": "ephemeral"}}], "output_config": {"format": {"type":
      "json_schema", "schema": {"properties": {"page": {"anyOf": [{"description":
      "Note: minimum length: 1, maximum length: 2083.", "format": "uri", "type": "string"},
      {"type": "null"}], "default": null, "title": "Page"}}, "title": "Source", "type":
      "object", "additionalProperties": false}}}, "seed": 1, "messages": [{"role":
      "user", "content": [{"type": "text", "text": "In JSON", "cache_control": {"type":
      "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        22."}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "system": [{"type":
      "text", "text": "You label.\n\nReply with only a JSON value that matches this
      JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "cache_control": {"type": "ephemeral"}}], "output_config": {"format": {"type":
      "json_schema", "schema": {"description": "A review''s label.", "properties":
      {"mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "stars":
      {"description": "Note: minimum value: 1, maximum value: 5.", "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"properties": {"page":
      {"anyOf": [{"description": "Note: minimum length: 1, maximum length: 2083.",
      "format": "uri", "type": "string"}, {"type": "null"}], "title": "Page"}}, "title":
      "Source", "type": "object", "additionalProperties": false, "required": ["page"]},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}}}, "messages":
      [{"role": "user", "content": [{"type": "text", "text": "Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. \n\nLovely.",
      "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"{\"mood\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        \"glad\","}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        \"stars\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        5}"}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "system": [{"type":
      "text", "text": "You label.\n\nReply with only a JSON value that matches this
      JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "cache_control": {"type": "ephemeral"}}], "output_config": {"format": {"type":
      "json_schema", "schema": {"description": "A review''s label.", "properties":
      {"mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "stars":
      {"description": "Note: minimum value: 1, maximum value: 5.", "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"properties": {"page":
      {"anyOf": [{"description": "Note: minimum length: 1, maximum length: 2083.",
      "format": "uri", "type": "string"}, {"type": "null"}], "title": "Page"}}, "title":
      "Source", "type": "object", "additionalProperties": false, "required": ["page"]},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}}}, "messages":
      [{"role": "user", "content": [{"type": "text", "text": "Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. \n\nIt broke.",
      "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"{\"mood\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        \"glad\","}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        \"stars\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        2}"}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "system": [{"type":
      "text", "text": "You label.\n\nReply with only a JSON value that matches this
      JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "cache_control": {"type": "ephemeral"}}], "output_config": {"format": {"type":
      "json_schema", "schema": {"description": "A review''s label.", "properties":
      {"mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "stars":
      {"description": "Note: minimum value: 1, maximum value: 5.", "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"properties": {"page":
      {"anyOf": [{"description": "Note: minimum length: 1, maximum length: 2083.",
      "format": "uri", "type": "string"}, {"type": "null"}], "title": "Page"}}, "title":
      "Source", "type": "object", "additionalProperties": false, "required": ["page"]},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}}}, "messages":
      [{"role": "user", "content": [{"type": "text", "text": "Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. \n\nLoud.",
      "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"{\"mood\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        \"glad\","}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        \"stars\":"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        3}"}}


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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "messages": [{"role":
      "user", "content": [{"type": "text", "text": "Overflow", "cache_control": {"type":
      "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "messages": [{"role":
      "user", "content": [{"type": "text", "text": "Flaky", "cache_control": {"type":
      "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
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
    body: '{"model": "my-model", "max_tokens": 8192, "stream": true, "messages": [{"role":
      "user", "content": [{"type": "text", "text": "Flaky", "cache_control": {"type":
      "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39827/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"msg_1","type":"message","role":"assistant","model":"test-model","content":[],"usage":{"input_tokens":10,"output_tokens":1}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"Reply"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        number"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        28."}}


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
version: 1
