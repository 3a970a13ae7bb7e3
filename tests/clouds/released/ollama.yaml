interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799144842, "services": []}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:39763/v1/models
  response:
    body:
      string: '{"data": [{"id": "small:latest"}]}'
    headers:
      content-type:
      - application/json
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "small:latest", "stream": true, "stream_options": {"include_usage":
      true}, "messages": [{"role": "user", "content": "Hello"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:39763/v1/chat/completions
  response:
    body:
      string: 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"Hello"},"finish_reason":null}]}


        data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"test-model","choices":[{"index":0,"delta":{"content":"
        there."},"finish_reason":null}]}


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
