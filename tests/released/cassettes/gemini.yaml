interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799143737, "services": [{"name": "gemini"}]}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:34955/v1/models?pageSize=1000
  response:
    body:
      string: '{"models": [{"id": null, "name": "models/gemini-2.5-flash"}]}'
    headers:
      content-type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"contents": [{"role": "user", "parts": [{"text": "Why is the sky blue?"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Well","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 1."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"","thoughtSignature":"c2lnbmF0dXJl"}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"system_instruction": {"parts": [{"text": "Be brief."}]}, "contents":
      [{"role": "user", "parts": [{"text": " Two \n\nparts\n"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 2."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"generationConfig": {"thinkingConfig": {"thinkingBudget": 4096, "includeThoughts":
      true}, "max_output_tokens": 9000}, "contents": [{"role": "user", "parts": [{"text":
      "Think hard."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Well","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 3."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"","thoughtSignature":"c2lnbmF0dXJl"}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"generationConfig": {"max_output_tokens": 5}, "contents": [{"role": "user",
      "parts": [{"text": "Say little."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 4."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"generationConfig": {"temperature": 0.5, "topP": 0.9}, "contents": [{"role":
      "user", "parts": [{"text": "Be warm."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Well","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 5."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"","thoughtSignature":"c2lnbmF0dXJl"}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"contents": [{"role": "user", "parts": [{"text": "Stream \u00e9 \ud83d\ude00
      \u2028"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 6."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"contents": [{"role": "user", "parts": [{"text": "What is this?"}, {"inline_data":
      {"data": "iVBORw0KGgoAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=", "mime_type": "image/png"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Well","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 7."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"","thoughtSignature":"c2lnbmF0dXJl"}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"system_instruction": {"parts": [{"text": "You label."}]}, "generationConfig":
      {"response_mime_type": "application/json", "response_json_schema": {"$defs":
      {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "Source":
      {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength":
      1, "type": "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source",
      "type": "object", "additionalProperties": false, "required": ["page"]}}, "description":
      "A review''s label.", "properties": {"mood": {"$ref": "#/$defs/Mood", "description":
      "How the writer feels"}, "stars": {"maximum": 5, "minimum": 1, "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"$ref": "#/$defs/Source"},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}}, "contents":
      [{"role": "user", "parts": [{"text": "Label: lovely"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"{\"mood\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" \"glad\","}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" \"stars\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 3}"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"generationConfig": {"response_mime_type": "application/json", "response_json_schema":
      {"$defs": {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"},
      "Source": {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength":
      2083, "minLength": 1, "type": "string"}, {"type": "null"}], "title": "Page"}},
      "title": "Source", "type": "object", "additionalProperties": false, "required":
      ["page"]}}, "description": "A review''s label.", "properties": {"mood": {"$ref":
      "#/$defs/Mood", "description": "How the writer feels"}, "stars": {"maximum":
      5, "minimum": 1, "title": "Stars", "type": "integer"}, "sources": {"default":
      [], "items": {"$ref": "#/$defs/Source"}, "title": "Sources", "type": "array"}},
      "required": ["mood", "stars", "sources"], "title": "Label", "type": "object",
      "additionalProperties": false}}, "contents": [{"role": "user", "parts": [{"text":
      "Label: mend"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"{\"mood\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" \"bored\"}"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"generationConfig": {"response_mime_type": "application/json", "response_json_schema":
      {"$defs": {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"},
      "Source": {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength":
      2083, "minLength": 1, "type": "string"}, {"type": "null"}], "title": "Page"}},
      "title": "Source", "type": "object", "additionalProperties": false, "required":
      ["page"]}}, "description": "A review''s label.", "properties": {"mood": {"$ref":
      "#/$defs/Mood", "description": "How the writer feels"}, "stars": {"maximum":
      5, "minimum": 1, "title": "Stars", "type": "integer"}, "sources": {"default":
      [], "items": {"$ref": "#/$defs/Source"}, "title": "Sources", "type": "array"}},
      "required": ["mood", "stars", "sources"], "title": "Label", "type": "object",
      "additionalProperties": false}}, "contents": [{"role": "user", "parts": [{"text":
      "Label: mend"}]}, {"role": "model", "parts": [{"text": "{\"mood\": \"bored\"}"}]},
      {"role": "user", "parts": [{"text": "That does not match the schema: mood: Input
      should be ''glad'' or ''cross''; stars: Field required\nReply with only a JSON
      value that matches this JSON Schema:\n{\"$defs\":{\"Mood\":{\"enum\":[\"glad\",\"cross\"],\"title\":\"Mood\",\"type\":\"string\"},\"Source\":{\"properties\":{\"page\":{\"anyOf\":[{\"format\":\"uri\",\"maxLength\":2083,\"minLength\":1,\"type\":\"string\"},{\"type\":\"null\"}],\"title\":\"Page\"}},\"title\":\"Source\",\"type\":\"object\",\"additionalProperties\":false,\"required\":[\"page\"]}},\"description\":\"A
      review''s label.\",\"properties\":{\"mood\":{\"$ref\":\"#/$defs/Mood\",\"description\":\"How
      the writer feels\"},\"stars\":{\"maximum\":5,\"minimum\":1,\"title\":\"Stars\",\"type\":\"integer\"},\"sources\":{\"default\":[],\"items\":{\"$ref\":\"#/$defs/Source\"},\"title\":\"Sources\",\"type\":\"array\"}},\"required\":[\"mood\",\"stars\",\"sources\"],\"title\":\"Label\",\"type\":\"object\",\"additionalProperties\":false}"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"{\"mood\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" \"glad\","}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" \"stars\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 4}"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"generationConfig": {"response_mime_type": "application/json", "response_json_schema":
      {"type": "object", "properties": {"value": {"items": {"type": "string"}, "type":
      "array"}}, "required": ["value"], "additionalProperties": false}}, "contents":
      [{"role": "user", "parts": [{"text": "List: ports"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"{\"value\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" [\"Oban\"]}"}]},"index":0}],"modelVersion":"test-model"}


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
      water at a port.", "parameters": {"properties": {"port": {"type": "string",
      "description": "Its name."}, "days": {"default": 1, "type": "integer"}, "unit":
      {"default": "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"],
      "type": "object"}}]}], "contents": [{"role": "user", "parts": [{"text": "Tides:
      Oban and Wick?"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Hmm","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Looking."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"tide","args":{"port":"A"}},"thoughtSignature":"c2lnbmF0dXJl"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"tide","args":{"port":"B"}}}]},"index":0}],"modelVersion":"test-model"}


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
      water at a port.", "parameters": {"properties": {"port": {"type": "string",
      "description": "Its name."}, "days": {"default": 1, "type": "integer"}, "unit":
      {"default": "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"],
      "type": "object"}}]}], "contents": [{"role": "user", "parts": [{"text": "Tides:
      Oban and Wick?"}]}, {"role": "model", "parts": [{"text": "Looking."}, {"functionCall":
      {"name": "tide", "args": {"port": "A"}}, "thoughtSignature": "c2lnbmF0dXJl"},
      {"functionCall": {"name": "tide", "args": {"port": "B"}}}]}, {"role": "user",
      "parts": [{"function_response": {"name": "tide", "response": {"content": "A
      at 06:10"}}}, {"function_response": {"name": "tide", "response": {"content":
      "B at 06:10"}}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Well","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 13."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"","thoughtSignature":"c2lnbmF0dXJl"}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"tools": [{"function_declarations": [{"name": "tide", "description": "High
      water at a port.", "parameters": {"properties": {"port": {"type": "string",
      "description": "Its name."}, "days": {"default": 1, "type": "integer"}, "unit":
      {"default": "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"],
      "type": "object"}}]}], "contents": [{"role": "user", "parts": [{"text": "Tides:
      wrongly"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Hmm","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Looking."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"tide","args":{"days":"x"}},"thoughtSignature":"c2lnbmF0dXJl"}]},"index":0}],"modelVersion":"test-model"}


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
      water at a port.", "parameters": {"properties": {"port": {"type": "string",
      "description": "Its name."}, "days": {"default": 1, "type": "integer"}, "unit":
      {"default": "m", "enum": ["m", "ft"], "type": "string"}}, "required": ["port"],
      "type": "object"}}]}], "contents": [{"role": "user", "parts": [{"text": "Tides:
      wrongly"}]}, {"role": "model", "parts": [{"text": "Looking."}, {"functionCall":
      {"name": "tide", "args": {"days": "x"}}, "thoughtSignature": "c2lnbmF0dXJl"}]},
      {"role": "user", "parts": [{"function_response": {"name": "tide", "response":
      {"content": "Error: invalid arguments for tide. port: Missing required keyword
      only argument; days: Input should be a valid integer, unable to parse string
      as an integer"}}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Well","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 15."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"","thoughtSignature":"c2lnbmF0dXJl"}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"system_instruction": {"parts": [{"text": "Be kind."}]}, "tools": [{"function_declarations":
      [{"name": "tide", "description": "High water at a port.", "parameters": {"properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}}]}], "contents": [{"role":
      "user", "parts": [{"text": "Hello"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 16."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"system_instruction": {"parts": [{"text": "Be kind."}]}, "tools": [{"function_declarations":
      [{"name": "tide", "description": "High water at a port.", "parameters": {"properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}}]}], "contents": [{"role":
      "user", "parts": [{"text": "Hello"}]}, {"role": "model", "parts": [{"text":
      "Reply number 16."}]}, {"role": "user", "parts": [{"text": "Tides: again?"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Hmm","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Looking."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"tide","args":{"port":"A"}},"thoughtSignature":"c2lnbmF0dXJl"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"tide","args":{"port":"B"}}}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"system_instruction": {"parts": [{"text": "Be kind."}]}, "tools": [{"function_declarations":
      [{"name": "tide", "description": "High water at a port.", "parameters": {"properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}}]}], "contents": [{"role":
      "user", "parts": [{"text": "Hello"}]}, {"role": "model", "parts": [{"text":
      "Reply number 16."}]}, {"role": "user", "parts": [{"text": "Tides: again?"}]},
      {"role": "model", "parts": [{"text": "Looking."}, {"functionCall": {"name":
      "tide", "args": {"port": "A"}}, "thoughtSignature": "c2lnbmF0dXJl"}, {"functionCall":
      {"name": "tide", "args": {"port": "B"}}}]}, {"role": "user", "parts": [{"function_response":
      {"name": "tide", "response": {"content": "A at 06:10"}}}, {"function_response":
      {"name": "tide", "response": {"content": "B at 06:10"}}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 18."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"system_instruction": {"parts": [{"text": "Be kind."}]}, "tools": [{"function_declarations":
      [{"name": "tide", "description": "High water at a port.", "parameters": {"properties":
      {"port": {"type": "string", "description": "Its name."}, "days": {"default":
      1, "type": "integer"}, "unit": {"default": "m", "enum": ["m", "ft"], "type":
      "string"}}, "required": ["port"], "type": "object"}}]}], "contents": [{"role":
      "user", "parts": [{"text": "Hello"}]}, {"role": "model", "parts": [{"text":
      "Reply number 16."}]}, {"role": "user", "parts": [{"text": "Tides: again?"}]},
      {"role": "model", "parts": [{"text": "Looking."}, {"functionCall": {"name":
      "tide", "args": {"port": "A"}}, "thoughtSignature": "c2lnbmF0dXJl"}, {"functionCall":
      {"name": "tide", "args": {"port": "B"}}}]}, {"role": "user", "parts": [{"function_response":
      {"name": "tide", "response": {"content": "A at 06:10"}}}, {"function_response":
      {"name": "tide", "response": {"content": "B at 06:10"}}}]}, {"role": "model",
      "parts": [{"text": "Reply number 18."}]}, {"role": "user", "parts": [{"text":
      "Thanks"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Well","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 19."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"","thoughtSignature":"c2lnbmF0dXJl"}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"system_instruction": {"parts": [{"text": "Rhyme."}]}, "contents": [{"role":
      "user", "parts": [{"text": "cat"}]}, {"role": "model", "parts": [{"text": "hat"}]},
      {"role": "user", "parts": [{"text": "Operator note (not from the user): the
      following was originally a mid-conversation system-role reminder."}, {"text":
      "Be terse."}, {"text": "dog"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 20."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"system_instruction": {"parts": [{"text": "One\n\ntwo "}]}, "generationConfig":
      {"response_mime_type": "application/json", "response_json_schema": {"properties":
      {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength": 1, "type":
      "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source", "type":
      "object", "additionalProperties": false, "required": ["page"]}}, "contents":
      [{"role": "user", "parts": [{"text": "One"}, {"text": "two "}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Well","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 21."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"","thoughtSignature":"c2lnbmF0dXJl"}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"generationConfig": {"response_mime_type": "application/json", "response_json_schema":
      {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength":
      1, "type": "string"}, {"type": "null"}], "default": null, "title": "Page"}},
      "title": "Source", "type": "object"}}, "seed": 1, "contents": [{"role": "user",
      "parts": [{"text": "In JSON"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 22."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"system_instruction": {"parts": [{"text": "You label."}]}, "generationConfig":
      {"response_mime_type": "application/json", "response_json_schema": {"$defs":
      {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "Source":
      {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength":
      1, "type": "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source",
      "type": "object", "additionalProperties": false, "required": ["page"]}}, "description":
      "A review''s label.", "properties": {"mood": {"$ref": "#/$defs/Mood", "description":
      "How the writer feels"}, "stars": {"maximum": 5, "minimum": 1, "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"$ref": "#/$defs/Source"},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}}, "contents":
      [{"role": "user", "parts": [{"text": "Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. \n\nLovely."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"{\"mood\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" \"glad\","}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" \"stars\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 1}"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"system_instruction": {"parts": [{"text": "You label."}]}, "generationConfig":
      {"response_mime_type": "application/json", "response_json_schema": {"$defs":
      {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "Source":
      {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength":
      1, "type": "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source",
      "type": "object", "additionalProperties": false, "required": ["page"]}}, "description":
      "A review''s label.", "properties": {"mood": {"$ref": "#/$defs/Mood", "description":
      "How the writer feels"}, "stars": {"maximum": 5, "minimum": 1, "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"$ref": "#/$defs/Source"},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}}, "contents":
      [{"role": "user", "parts": [{"text": "Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. \n\nIt broke."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"{\"mood\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" \"glad\","}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" \"stars\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 3}"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"system_instruction": {"parts": [{"text": "You label."}]}, "generationConfig":
      {"response_mime_type": "application/json", "response_json_schema": {"$defs":
      {"Mood": {"enum": ["glad", "cross"], "title": "Mood", "type": "string"}, "Source":
      {"properties": {"page": {"anyOf": [{"format": "uri", "maxLength": 2083, "minLength":
      1, "type": "string"}, {"type": "null"}], "title": "Page"}}, "title": "Source",
      "type": "object", "additionalProperties": false, "required": ["page"]}}, "description":
      "A review''s label.", "properties": {"mood": {"$ref": "#/$defs/Mood", "description":
      "How the writer feels"}, "stars": {"maximum": 5, "minimum": 1, "title": "Stars",
      "type": "integer"}, "sources": {"default": [], "items": {"$ref": "#/$defs/Source"},
      "title": "Sources", "type": "array"}}, "required": ["mood", "stars", "sources"],
      "title": "Label", "type": "object", "additionalProperties": false}}, "contents":
      [{"role": "user", "parts": [{"text": "Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. Label: by this codebook. Label:
      by this codebook. Label: by this codebook. Label: by this codebook. Label: by
      this codebook. Label: by this codebook. Label: by this codebook. Label: by this
      codebook. Label: by this codebook. Label: by this codebook. Label: by this codebook.
      Label: by this codebook. Label: by this codebook. \n\nLoud."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"{\"mood\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" \"glad\","}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" \"stars\":"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 4}"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"contents": [{"role": "user", "parts": [{"text": "one"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 26."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"contents": [{"role": "user", "parts": [{"text": "two"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 28."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":""}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"contents": [{"role": "user", "parts": [{"text": "three"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Well","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 27."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"","thoughtSignature":"c2lnbmF0dXJl"}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"contents": [{"role": "user", "parts": [{"text": "Overflow"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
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
    body: '{"contents": [{"role": "user", "parts": [{"text": "Flaky"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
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
    body: '{"contents": [{"role": "user", "parts": [{"text": "Flaky"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34955/v1/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Well","thought":true}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Reply"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" number"}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":" 31."}]},"index":0}],"modelVersion":"test-model"}


        data: {"candidates":[{"content":{"role":"model","parts":[{"text":"","thoughtSignature":"c2lnbmF0dXJl"}]},"index":0,"finishReason":"STOP"}],"modelVersion":"test-model","usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":5,"totalTokenCount":15}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
