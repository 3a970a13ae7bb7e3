interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799064051, "services": []}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "temperature": 0, "max_tokens":
      60, "response_format": {"type": "json_schema", "json_schema": {"name": "Capital",
      "schema": {"properties": {"city": {"enum": ["Berlin", "Paris", "Rome"], "title":
      "City", "type": "string"}}, "required": ["city"], "title": "Capital", "type":
      "object", "additionalProperties": false}, "strict": true}}, "stream": true,
      "stream_options": {"include_usage": true}, "messages": [{"role": "user", "content":
      "What is the capital of France?"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33525/v1/chat/completions
  response:
    body:
      string: 'data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1799064051,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"{"}}],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"\n "}}],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" \""}}],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"city"}}],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"\":"}}],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" \""}}],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"Paris"}}],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"\""}}],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"\n"}}],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"}"}}],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":"stop","index":0,"delta":{}}],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[],"created":1799064052,"id":"chatcmpl-qPFGQsnijsyGBiDXpVXYrP9mOw81EQl4","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk","usage":{"completion_tokens":13,"prompt_tokens":37,"total_tokens":50,"prompt_tokens_details":{"cached_tokens":36}},"timings":{"cache_n":36,"prompt_n":1,"prompt_ms":183.042,"prompt_per_token_ms":183.042,"prompt_per_second":5.4632270189355445,"predicted_n":13,"predicted_ms":1125.001,"predicted_per_token_ms":93.75008333333334,"predicted_per_second":10.666657185193612}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
