interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799064047, "services": []}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "temperature": 0, "max_tokens":
      60, "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "system", "content": "Answer in one sentence."}, {"role": "user", "content":
      "My name is Ada. Say hello."}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33525/v1/chat/completions
  response:
    body:
      string: 'data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1799064048,"id":"chatcmpl-RkNg0WGaMC7IeEfjFq5e4lGTxJVrRa22","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"Hello"}}],"created":1799064048,"id":"chatcmpl-RkNg0WGaMC7IeEfjFq5e4lGTxJVrRa22","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":","}}],"created":1799064048,"id":"chatcmpl-RkNg0WGaMC7IeEfjFq5e4lGTxJVrRa22","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" Ada"}}],"created":1799064048,"id":"chatcmpl-RkNg0WGaMC7IeEfjFq5e4lGTxJVrRa22","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"."}}],"created":1799064048,"id":"chatcmpl-RkNg0WGaMC7IeEfjFq5e4lGTxJVrRa22","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":"stop","index":0,"delta":{}}],"created":1799064048,"id":"chatcmpl-RkNg0WGaMC7IeEfjFq5e4lGTxJVrRa22","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[],"created":1799064048,"id":"chatcmpl-RkNg0WGaMC7IeEfjFq5e4lGTxJVrRa22","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk","usage":{"completion_tokens":5,"prompt_tokens":27,"total_tokens":32,"prompt_tokens_details":{"cached_tokens":3}},"timings":{"cache_n":3,"prompt_n":24,"prompt_ms":416.229,"prompt_per_token_ms":17.342875,"prompt_per_second":57.660566659218844,"predicted_n":5,"predicted_ms":381.067,"predicted_per_token_ms":95.26675,"predicted_per_second":10.496841762734636}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "temperature": 0, "max_tokens":
      60, "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "system", "content": "Answer in one sentence."}, {"role": "user", "content":
      "My name is Ada. Say hello."}, {"role": "assistant", "content": "Hello, Ada."},
      {"role": "user", "content": "What is my name?"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33525/v1/chat/completions
  response:
    body:
      string: 'data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1799064048,"id":"chatcmpl-76CbWx8PVTaBHkOxYSasXaI8QCivQLlq","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"My"}}],"created":1799064048,"id":"chatcmpl-76CbWx8PVTaBHkOxYSasXaI8QCivQLlq","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" name"}}],"created":1799064048,"id":"chatcmpl-76CbWx8PVTaBHkOxYSasXaI8QCivQLlq","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" is"}}],"created":1799064048,"id":"chatcmpl-76CbWx8PVTaBHkOxYSasXaI8QCivQLlq","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" Ada"}}],"created":1799064049,"id":"chatcmpl-76CbWx8PVTaBHkOxYSasXaI8QCivQLlq","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"."}}],"created":1799064049,"id":"chatcmpl-76CbWx8PVTaBHkOxYSasXaI8QCivQLlq","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":"stop","index":0,"delta":{}}],"created":1799064049,"id":"chatcmpl-76CbWx8PVTaBHkOxYSasXaI8QCivQLlq","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[],"created":1799064049,"id":"chatcmpl-76CbWx8PVTaBHkOxYSasXaI8QCivQLlq","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk","usage":{"completion_tokens":6,"prompt_tokens":47,"total_tokens":53,"prompt_tokens_details":{"cached_tokens":31}},"timings":{"cache_n":31,"prompt_n":16,"prompt_ms":279.825,"prompt_per_token_ms":17.4890625,"prompt_per_second":57.17859376395962,"predicted_n":6,"predicted_ms":419.397,"predicted_per_token_ms":83.8794,"predicted_per_second":11.921878315772407}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
