interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799064052, "services": []}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "temperature": 0, "max_tokens":
      5, "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "user", "content": "Tell me a long story."}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33525/v1/chat/completions
  response:
    body:
      string: 'data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1799064053,"id":"chatcmpl-p7drDtrGtXikGwtccHC2IhnPlZEk5H8H","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"I"}}],"created":1799064053,"id":"chatcmpl-p7drDtrGtXikGwtccHC2IhnPlZEk5H8H","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"''m"}}],"created":1799064053,"id":"chatcmpl-p7drDtrGtXikGwtccHC2IhnPlZEk5H8H","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" sorry"}}],"created":1799064053,"id":"chatcmpl-p7drDtrGtXikGwtccHC2IhnPlZEk5H8H","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" for"}}],"created":1799064053,"id":"chatcmpl-p7drDtrGtXikGwtccHC2IhnPlZEk5H8H","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" the"}}],"created":1799064053,"id":"chatcmpl-p7drDtrGtXikGwtccHC2IhnPlZEk5H8H","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":"length","index":0,"delta":{}}],"created":1799064053,"id":"chatcmpl-p7drDtrGtXikGwtccHC2IhnPlZEk5H8H","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[],"created":1799064053,"id":"chatcmpl-p7drDtrGtXikGwtccHC2IhnPlZEk5H8H","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk","usage":{"completion_tokens":5,"prompt_tokens":36,"total_tokens":41,"prompt_tokens_details":{"cached_tokens":24}},"timings":{"cache_n":24,"prompt_n":12,"prompt_ms":246.032,"prompt_per_token_ms":20.502666666666666,"prompt_per_second":48.77414320088444,"predicted_n":5,"predicted_ms":395.027,"predicted_per_token_ms":98.75675,"predicted_per_second":10.125890129029155}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
