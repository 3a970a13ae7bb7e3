interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799064031, "services": []}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:33525/v1/models
  response:
    body:
      string: '{"models": [{"name": "SmolLM2-135M-Instruct-f16", "model": "SmolLM2-135M-Instruct-f16",
        "modified_at": "", "size": "", "digest": "", "type": "model", "description":
        "", "tags": [""], "capabilities": ["completion"], "parameters": "", "details":
        {"parent_model": "", "format": "gguf", "family": "", "families": [""], "parameter_size":
        "", "quantization_level": ""}}], "object": "list", "data": []}'
    headers:
      content-type:
      - application/json; charset=utf-8
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "temperature": 0, "max_tokens":
      60, "stream": true, "stream_options": {"include_usage": true}, "messages": [{"role":
      "user", "content": "What is the capital of France?"}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33525/v1/chat/completions
  response:
    body:
      string: 'data: {"choices":[{"finish_reason":null,"index":0,"delta":{"role":"assistant","content":null}}],"created":1799064045,"id":"chatcmpl-BmSxHtAAVmouA1Y49qEdMPQFZzb38R76","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"The"}}],"created":1799064045,"id":"chatcmpl-BmSxHtAAVmouA1Y49qEdMPQFZzb38R76","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" capital"}}],"created":1799064045,"id":"chatcmpl-BmSxHtAAVmouA1Y49qEdMPQFZzb38R76","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" of"}}],"created":1799064045,"id":"chatcmpl-BmSxHtAAVmouA1Y49qEdMPQFZzb38R76","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" France"}}],"created":1799064045,"id":"chatcmpl-BmSxHtAAVmouA1Y49qEdMPQFZzb38R76","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" is"}}],"created":1799064045,"id":"chatcmpl-BmSxHtAAVmouA1Y49qEdMPQFZzb38R76","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":" Paris"}}],"created":1799064046,"id":"chatcmpl-BmSxHtAAVmouA1Y49qEdMPQFZzb38R76","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":null,"index":0,"delta":{"content":"."}}],"created":1799064046,"id":"chatcmpl-BmSxHtAAVmouA1Y49qEdMPQFZzb38R76","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[{"finish_reason":"stop","index":0,"delta":{}}],"created":1799064046,"id":"chatcmpl-BmSxHtAAVmouA1Y49qEdMPQFZzb38R76","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk"}


        data: {"choices":[],"created":1799064046,"id":"chatcmpl-BmSxHtAAVmouA1Y49qEdMPQFZzb38R76","model":"SmolLM2-135M-Instruct-f16","system_fingerprint":"b0-unknown","object":"chat.completion.chunk","usage":{"completion_tokens":8,"prompt_tokens":37,"total_tokens":45,"prompt_tokens_details":{"cached_tokens":0}},"timings":{"cache_n":0,"prompt_n":37,"prompt_ms":629.502,"prompt_per_token_ms":17.013567567567566,"prompt_per_second":58.77662024902225,"predicted_n":8,"predicted_ms":454.375,"predicted_per_token_ms":64.91071428571429,"predicted_per_second":15.405777166437414}}


        data: [DONE]


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
