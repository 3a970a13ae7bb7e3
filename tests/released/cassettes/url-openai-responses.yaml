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
    uri: http://127.0.0.1:33385/v1/models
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
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "input": [{"type": "message", "role": "user", "content": [{"type": "input_text",
      "text": "Why is the sky blue?"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}


        event: response.reasoning_summary_text.delta

        data: {"type":"response.reasoning_summary_text.delta","item_id":"rs_1","output_index":0,"summary_index":0,"delta":"Well"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        1."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 1.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"},{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 1.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "Be brief.", "input": [{"type": "message", "role": "user", "content":
      [{"type": "input_text", "text": " Two \n\nparts\n"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        2."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 2.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 2.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "reasoning": {"effort": "high", "summary": "auto"}, "max_output_tokens": 9000,
      "input": [{"type": "message", "role": "user", "content": [{"type": "input_text",
      "text": "Think hard."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}


        event: response.reasoning_summary_text.delta

        data: {"type":"response.reasoning_summary_text.delta","item_id":"rs_1","output_index":0,"summary_index":0,"delta":"Well"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        3."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 3.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"},{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 3.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "max_output_tokens": 5, "input": [{"type": "message", "role": "user", "content":
      [{"type": "input_text", "text": "Say little."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        4."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 4.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 4.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "temperature": 0.5, "top_p": 0.9, "input": [{"type": "message", "role": "user",
      "content": [{"type": "input_text", "text": "Be warm."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}


        event: response.reasoning_summary_text.delta

        data: {"type":"response.reasoning_summary_text.delta","item_id":"rs_1","output_index":0,"summary_index":0,"delta":"Well"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        5."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 5.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"},{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 5.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "input": [{"type": "message", "role": "user", "content": [{"type": "input_text",
      "text": "Stream \u00e9 \ud83d\ude00 \u2028"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        6."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 6.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 6.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "input": [{"type": "message", "role": "user", "content": [{"type": "input_text",
      "text": "What is this?"}, {"image_url": "data:image/png;base64,iVBORw0KGgoAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=",
      "detail": "auto", "type": "input_image"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}


        event: response.reasoning_summary_text.delta

        data: {"type":"response.reasoning_summary_text.delta","item_id":"rs_1","output_index":0,"summary_index":0,"delta":"Well"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        7."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 7.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"},{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 7.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "You label.\n\nReply with only a JSON value that matches this
      JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "text": {"format": {"type": "json_schema", "name": "Label", "schema": {"$defs":
      {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "Source":
      {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength":
      1, "type": "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source",
      "type": "object", "additionalProperties": false, "required": ["page"]}}, "description":
      "A review''s label.", "properties": {"mood": {"$ref": "#/$defs/Mood", "description":
      "How the writer feels"}, "stars": {"maximum": 5, "minimum": 1, "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"$ref": "#/$defs/Source"},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}, "strict":
      false}}, "input": [{"type": "message", "role": "user", "content": [{"type":
      "input_text", "text": "Label: lovely"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"{\"mood\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        \"glad\","}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        \"stars\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        1}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"glad\", \"stars\": 1}","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"glad\", \"stars\": 1}","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "Reply with only a JSON value that matches this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "text": {"format": {"type": "json_schema", "name": "Label", "schema": {"$defs":
      {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "Source":
      {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength":
      1, "type": "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source",
      "type": "object", "additionalProperties": false, "required": ["page"]}}, "description":
      "A review''s label.", "properties": {"mood": {"$ref": "#/$defs/Mood", "description":
      "How the writer feels"}, "stars": {"maximum": 5, "minimum": 1, "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"$ref": "#/$defs/Source"},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}, "strict":
      false}}, "input": [{"type": "message", "role": "user", "content": [{"type":
      "input_text", "text": "Label: mend"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"{\"mood\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        \"bored\"}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"bored\"}","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"bored\"}","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "Reply with only a JSON value that matches this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "text": {"format": {"type": "json_schema", "name": "Label", "schema": {"$defs":
      {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "Source":
      {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength":
      1, "type": "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source",
      "type": "object", "additionalProperties": false, "required": ["page"]}}, "description":
      "A review''s label.", "properties": {"mood": {"$ref": "#/$defs/Mood", "description":
      "How the writer feels"}, "stars": {"maximum": 5, "minimum": 1, "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"$ref": "#/$defs/Source"},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}, "strict":
      false}}, "input": [{"type": "message", "role": "user", "content": [{"type":
      "input_text", "text": "Label: mend"}]}, {"type": "message", "role": "assistant",
      "content": [{"type": "output_text", "text": "{\"mood\": \"bored\"}"}]}, {"type":
      "message", "role": "user", "content": [{"type": "input_text", "text": "That
      does not match the schema: mood: Input should be ''glad'' or ''cross''; stars:
      Field required\nReply with only a JSON value that matches this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"{\"mood\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        \"glad\","}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        \"stars\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        1}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"glad\", \"stars\": 1}","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"glad\", \"stars\": 1}","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "Reply with only a JSON value that matches this JSON Schema:\n{\"type\":\"object\",\"properties\":{\"value\":{\"items\":{\"type\":\"string\"},\"type\":\"array\"}},\"required\":[\"value\"],\"additionalProperties\":false}",
      "text": {"format": {"type": "json_schema", "name": "reply", "schema": {"type":
      "object", "properties": {"value": {"items": {"type": "string"}, "type": "array"}},
      "required": ["value"], "additionalProperties": false}, "strict": true}}, "input":
      [{"type": "message", "role": "user", "content": [{"type": "input_text", "text":
      "List: ports"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"{\"value\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        [\"Oban\"]}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"value\":
        [\"Oban\"]}","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"value\":
        [\"Oban\"]}","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "tools": [{"strict": false, "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "name": "tide", "type":
      "function", "description": "High water at a port."}], "input": [{"type": "message",
      "role": "user", "content": [{"type": "input_text", "text": "Tides: Oban and
      Wick?"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}


        event: response.reasoning_summary_text.delta

        data: {"type":"response.reasoning_summary_text.delta","item_id":"rs_1","output_index":0,"summary_index":0,"delta":"Hmm"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hmm"}],"encrypted_content":"c2lnbmF0dXJl"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"Looking."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Looking.","annotations":[]}]}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","id":"fc_0","call_id":"call_0","name":"tide","arguments":""}}


        event: response.function_call_arguments.delta

        data: {"type":"response.function_call_arguments.delta","item_id":"fc_0","output_index":2,"delta":"{\"port"}


        event: response.function_call_arguments.delta

        data: {"type":"response.function_call_arguments.delta","item_id":"fc_0","output_index":2,"delta":"\":
        \"A\"}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":2,"item":{"type":"function_call","id":"fc_0","call_id":"call_0","name":"tide","arguments":"{\"port\":
        \"A\"}"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":3,"item":{"type":"function_call","id":"fc_1","call_id":"call_1","name":"tide","arguments":""}}


        event: response.function_call_arguments.delta

        data: {"type":"response.function_call_arguments.delta","item_id":"fc_1","output_index":3,"delta":"{\"port"}


        event: response.function_call_arguments.delta

        data: {"type":"response.function_call_arguments.delta","item_id":"fc_1","output_index":3,"delta":"\":
        \"B\"}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":3,"item":{"type":"function_call","id":"fc_1","call_id":"call_1","name":"tide","arguments":"{\"port\":
        \"B\"}"}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hmm"}],"encrypted_content":"c2lnbmF0dXJl"},{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Looking.","annotations":[]}]},{"type":"function_call","id":"fc_0","call_id":"call_0","name":"tide","arguments":"{\"port\":
        \"A\"}"},{"type":"function_call","id":"fc_1","call_id":"call_1","name":"tide","arguments":"{\"port\":
        \"B\"}"}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "tools": [{"strict": false, "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "name": "tide", "type":
      "function", "description": "High water at a port."}], "input": [{"type": "message",
      "role": "user", "content": [{"type": "input_text", "text": "Tides: Oban and
      Wick?"}]}, {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text",
      "text": "Hmm"}], "encrypted_content": "c2lnbmF0dXJl"}, {"type": "message", "id":
      "msg_1", "role": "assistant", "status": "completed", "content": [{"type": "output_text",
      "text": "Looking.", "annotations": []}]}, {"type": "function_call", "id": "fc_0",
      "call_id": "call_0", "name": "tide", "arguments": "{\"port\": \"A\"}"}, {"type":
      "function_call", "id": "fc_1", "call_id": "call_1", "name": "tide", "arguments":
      "{\"port\": \"B\"}"}, {"type": "function_call_output", "call_id": "call_0",
      "output": "A at 06:10"}, {"type": "function_call_output", "call_id": "call_1",
      "output": "B at 06:10"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}


        event: response.reasoning_summary_text.delta

        data: {"type":"response.reasoning_summary_text.delta","item_id":"rs_1","output_index":0,"summary_index":0,"delta":"Well"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        13."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 13.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"},{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 13.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "tools": [{"strict": false, "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "name": "tide", "type":
      "function", "description": "High water at a port."}], "input": [{"type": "message",
      "role": "user", "content": [{"type": "input_text", "text": "Tides: wrongly"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}


        event: response.reasoning_summary_text.delta

        data: {"type":"response.reasoning_summary_text.delta","item_id":"rs_1","output_index":0,"summary_index":0,"delta":"Hmm"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hmm"}],"encrypted_content":"c2lnbmF0dXJl"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"Looking."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Looking.","annotations":[]}]}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","id":"fc_0","call_id":"call_0","name":"tide","arguments":""}}


        event: response.function_call_arguments.delta

        data: {"type":"response.function_call_arguments.delta","item_id":"fc_0","output_index":2,"delta":"{\"days"}


        event: response.function_call_arguments.delta

        data: {"type":"response.function_call_arguments.delta","item_id":"fc_0","output_index":2,"delta":"\":
        \"x\"}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":2,"item":{"type":"function_call","id":"fc_0","call_id":"call_0","name":"tide","arguments":"{\"days\":
        \"x\"}"}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hmm"}],"encrypted_content":"c2lnbmF0dXJl"},{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Looking.","annotations":[]}]},{"type":"function_call","id":"fc_0","call_id":"call_0","name":"tide","arguments":"{\"days\":
        \"x\"}"}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "tools": [{"strict": false, "parameters": {"additionalProperties": false, "properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}, "name": "tide", "type":
      "function", "description": "High water at a port."}], "input": [{"type": "message",
      "role": "user", "content": [{"type": "input_text", "text": "Tides: wrongly"}]},
      {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text":
      "Hmm"}], "encrypted_content": "c2lnbmF0dXJl"}, {"type": "message", "id": "msg_1",
      "role": "assistant", "status": "completed", "content": [{"type": "output_text",
      "text": "Looking.", "annotations": []}]}, {"type": "function_call", "id": "fc_0",
      "call_id": "call_0", "name": "tide", "arguments": "{\"days\": \"x\"}"}, {"type":
      "function_call_output", "call_id": "call_0", "output": "Error: invalid arguments
      for tide. port: Missing required keyword only argument; days: Input should be
      a valid integer, unable to parse string as an integer"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}


        event: response.reasoning_summary_text.delta

        data: {"type":"response.reasoning_summary_text.delta","item_id":"rs_1","output_index":0,"summary_index":0,"delta":"Well"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        15."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 15.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"},{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 15.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "Be kind.", "tools": [{"strict": false, "parameters": {"additionalProperties":
      false, "properties": {"port": {"type": "string", "description": "Its name."},
      "days": {"default": 1, "type": "integer"}, "unit": {"default": "m", "enum":
      ["m", "ft"], "type": "string"}}, "required": ["port"], "type": "object"}, "name":
      "tide", "type": "function", "description": "High water at a port."}], "input":
      [{"type": "message", "role": "user", "content": [{"type": "input_text", "text":
      "Hello"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        16."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 16.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 16.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "Be kind.", "tools": [{"strict": false, "parameters": {"additionalProperties":
      false, "properties": {"port": {"type": "string", "description": "Its name."},
      "days": {"default": 1, "type": "integer"}, "unit": {"default": "m", "enum":
      ["m", "ft"], "type": "string"}}, "required": ["port"], "type": "object"}, "name":
      "tide", "type": "function", "description": "High water at a port."}], "input":
      [{"type": "message", "role": "user", "content": [{"type": "input_text", "text":
      "Hello"}]}, {"type": "message", "role": "assistant", "content": [{"type": "output_text",
      "text": "Reply number 16."}]}, {"type": "message", "role": "user", "content":
      [{"type": "input_text", "text": "Tides: again?"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}


        event: response.reasoning_summary_text.delta

        data: {"type":"response.reasoning_summary_text.delta","item_id":"rs_1","output_index":0,"summary_index":0,"delta":"Hmm"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hmm"}],"encrypted_content":"c2lnbmF0dXJl"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"Looking."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Looking.","annotations":[]}]}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","id":"fc_0","call_id":"call_0","name":"tide","arguments":""}}


        event: response.function_call_arguments.delta

        data: {"type":"response.function_call_arguments.delta","item_id":"fc_0","output_index":2,"delta":"{\"port"}


        event: response.function_call_arguments.delta

        data: {"type":"response.function_call_arguments.delta","item_id":"fc_0","output_index":2,"delta":"\":
        \"A\"}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":2,"item":{"type":"function_call","id":"fc_0","call_id":"call_0","name":"tide","arguments":"{\"port\":
        \"A\"}"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":3,"item":{"type":"function_call","id":"fc_1","call_id":"call_1","name":"tide","arguments":""}}


        event: response.function_call_arguments.delta

        data: {"type":"response.function_call_arguments.delta","item_id":"fc_1","output_index":3,"delta":"{\"port"}


        event: response.function_call_arguments.delta

        data: {"type":"response.function_call_arguments.delta","item_id":"fc_1","output_index":3,"delta":"\":
        \"B\"}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":3,"item":{"type":"function_call","id":"fc_1","call_id":"call_1","name":"tide","arguments":"{\"port\":
        \"B\"}"}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Hmm"}],"encrypted_content":"c2lnbmF0dXJl"},{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Looking.","annotations":[]}]},{"type":"function_call","id":"fc_0","call_id":"call_0","name":"tide","arguments":"{\"port\":
        \"A\"}"},{"type":"function_call","id":"fc_1","call_id":"call_1","name":"tide","arguments":"{\"port\":
        \"B\"}"}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "Be kind.", "tools": [{"strict": false, "parameters": {"additionalProperties":
      false, "properties": {"port": {"type": "string", "description": "Its name."},
      "days": {"default": 1, "type": "integer"}, "unit": {"default": "m", "enum":
      ["m", "ft"], "type": "string"}}, "required": ["port"], "type": "object"}, "name":
      "tide", "type": "function", "description": "High water at a port."}], "input":
      [{"type": "message", "role": "user", "content": [{"type": "input_text", "text":
      "Hello"}]}, {"type": "message", "role": "assistant", "content": [{"type": "output_text",
      "text": "Reply number 16."}]}, {"type": "message", "role": "user", "content":
      [{"type": "input_text", "text": "Tides: again?"}]}, {"type": "reasoning", "id":
      "rs_1", "summary": [{"type": "summary_text", "text": "Hmm"}], "encrypted_content":
      "c2lnbmF0dXJl"}, {"type": "message", "id": "msg_1", "role": "assistant", "status":
      "completed", "content": [{"type": "output_text", "text": "Looking.", "annotations":
      []}]}, {"type": "function_call", "id": "fc_0", "call_id": "call_0", "name":
      "tide", "arguments": "{\"port\": \"A\"}"}, {"type": "function_call", "id": "fc_1",
      "call_id": "call_1", "name": "tide", "arguments": "{\"port\": \"B\"}"}, {"type":
      "function_call_output", "call_id": "call_0", "output": "A at 06:10"}, {"type":
      "function_call_output", "call_id": "call_1", "output": "B at 06:10"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        18."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 18.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 18.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "Be kind.", "tools": [{"strict": false, "parameters": {"additionalProperties":
      false, "properties": {"port": {"type": "string", "description": "Its name."},
      "days": {"default": 1, "type": "integer"}, "unit": {"default": "m", "enum":
      ["m", "ft"], "type": "string"}}, "required": ["port"], "type": "object"}, "name":
      "tide", "type": "function", "description": "High water at a port."}], "input":
      [{"type": "message", "role": "user", "content": [{"type": "input_text", "text":
      "Hello"}]}, {"type": "message", "role": "assistant", "content": [{"type": "output_text",
      "text": "Reply number 16."}]}, {"type": "message", "role": "user", "content":
      [{"type": "input_text", "text": "Tides: again?"}]}, {"type": "reasoning", "id":
      "rs_1", "summary": [{"type": "summary_text", "text": "Hmm"}], "encrypted_content":
      "c2lnbmF0dXJl"}, {"type": "message", "id": "msg_1", "role": "assistant", "status":
      "completed", "content": [{"type": "output_text", "text": "Looking.", "annotations":
      []}]}, {"type": "function_call", "id": "fc_0", "call_id": "call_0", "name":
      "tide", "arguments": "{\"port\": \"A\"}"}, {"type": "function_call", "id": "fc_1",
      "call_id": "call_1", "name": "tide", "arguments": "{\"port\": \"B\"}"}, {"type":
      "function_call_output", "call_id": "call_0", "output": "A at 06:10"}, {"type":
      "function_call_output", "call_id": "call_1", "output": "B at 06:10"}, {"type":
      "message", "role": "assistant", "content": [{"type": "output_text", "text":
      "Reply number 18."}]}, {"type": "message", "role": "user", "content": [{"type":
      "input_text", "text": "Thanks"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}


        event: response.reasoning_summary_text.delta

        data: {"type":"response.reasoning_summary_text.delta","item_id":"rs_1","output_index":0,"summary_index":0,"delta":"Well"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        19."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 19.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"},{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 19.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "Rhyme.", "input": [{"type": "message", "role": "user", "content":
      [{"type": "input_text", "text": "cat"}]}, {"type": "message", "role": "assistant",
      "content": [{"type": "output_text", "text": "hat"}]}, {"type": "message", "role":
      "developer", "content": [{"type": "input_text", "text": "Be terse."}]}, {"type":
      "message", "role": "user", "content": [{"type": "input_text", "text": "dog"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        20."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 20.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 20.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "One\n\ntwo \n\nReply with only a JSON value that matches this
      JSON Schema:\n{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}",
      "text": {"format": {"type": "json_schema", "name": "Source", "schema": {"properties":
      {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength": 1, "type":
      "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source", "type":
      "object", "additionalProperties": false, "required": ["page"]}, "strict": true}},
      "input": [{"type": "message", "role": "user", "content": [{"type": "input_text",
      "text": "One"}, {"type": "input_text", "text": "two "}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[]}}


        event: response.reasoning_summary_text.delta

        data: {"type":"response.reasoning_summary_text.delta","item_id":"rs_1","output_index":0,"summary_index":0,"delta":"Well"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":1,"content_index":0,"delta":"
        21."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 21.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Well"}],"encrypted_content":"c2lnbmF0dXJl"},{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 21.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "text": {"format": {"type": "json_schema", "name": "source", "schema": {"properties":
      {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength": 1, "type":
      "string"}, {"type": "null"}], "default": null, "title": "Page"}}, "title": "Source",
      "type": "object"}, "strict": false}}, "seed": 1, "input": [{"type": "message",
      "role": "user", "content": [{"type": "input_text", "text": "In JSON"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        22."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 22.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 22.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "You label.\n\nReply with only a JSON value that matches this
      JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "text": {"format": {"type": "json_schema", "name": "Label", "schema": {"$defs":
      {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "Source":
      {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength":
      1, "type": "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source",
      "type": "object", "additionalProperties": false, "required": ["page"]}}, "description":
      "A review''s label.", "properties": {"mood": {"$ref": "#/$defs/Mood", "description":
      "How the writer feels"}, "stars": {"maximum": 5, "minimum": 1, "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"$ref": "#/$defs/Source"},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}, "strict":
      false}}, "input": [{"type": "message", "role": "user", "content": [{"type":
      "input_text", "text": "Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. \n\nLovely."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"{\"mood\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        \"glad\","}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        \"stars\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        4}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"glad\", \"stars\": 4}","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"glad\", \"stars\": 4}","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "You label.\n\nReply with only a JSON value that matches this
      JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "text": {"format": {"type": "json_schema", "name": "Label", "schema": {"$defs":
      {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "Source":
      {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength":
      1, "type": "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source",
      "type": "object", "additionalProperties": false, "required": ["page"]}}, "description":
      "A review''s label.", "properties": {"mood": {"$ref": "#/$defs/Mood", "description":
      "How the writer feels"}, "stars": {"maximum": 5, "minimum": 1, "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"$ref": "#/$defs/Source"},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}, "strict":
      false}}, "input": [{"type": "message", "role": "user", "content": [{"type":
      "input_text", "text": "Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. \n\nIt broke."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"{\"mood\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        \"glad\","}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        \"stars\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        1}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"glad\", \"stars\": 1}","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"glad\", \"stars\": 1}","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "instructions": "You label.\n\nReply with only a JSON value that matches this
      JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}",
      "text": {"format": {"type": "json_schema", "name": "Label", "schema": {"$defs":
      {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "Source":
      {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength":
      1, "type": "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source",
      "type": "object", "additionalProperties": false, "required": ["page"]}}, "description":
      "A review''s label.", "properties": {"mood": {"$ref": "#/$defs/Mood", "description":
      "How the writer feels"}, "stars": {"maximum": 5, "minimum": 1, "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"$ref": "#/$defs/Source"},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}, "strict":
      false}}, "input": [{"type": "message", "role": "user", "content": [{"type":
      "input_text", "text": "Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. \n\nLoud."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"{\"mood\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        \"glad\","}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        \"stars\":"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        2}"}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"glad\", \"stars\": 2}","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"{\"mood\":
        \"glad\", \"stars\": 2}","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "input": [{"type": "message", "role": "user", "content": [{"type": "input_text",
      "text": "Overflow"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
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
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "input": [{"type": "message", "role": "user", "content": [{"type": "input_text",
      "text": "Flaky"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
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
    body: '{"model": "my-model", "stream": true, "store": false, "include": ["reasoning.encrypted_content"],
      "input": [{"type": "message", "role": "user", "content": [{"type": "input_text",
      "text": "Flaky"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33385/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[],"status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"in_progress","content":[]}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"Reply"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        number"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"
        28."}


        event: response.output_item.done

        data: {"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 28.","annotations":[]}]}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_1","object":"response","created_at":1,"model":"test-model","output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Reply
        number 28.","annotations":[]}]}],"status":"completed","usage":{"input_tokens":10,"output_tokens":5,"total_tokens":15}}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
