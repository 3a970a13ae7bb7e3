interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799064222, "services": []}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: null
    headers: {}
    method: GET
    uri: http://127.0.0.1:34647/v1/models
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
    body: '{"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "stream": true, "store":
      false, "include": ["reasoning.encrypted_content"], "temperature": 0, "max_output_tokens":
      5, "input": [{"type": "message", "role": "user", "content": [{"type": "input_text",
      "text": "Tell me a long story."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:34647/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_dBs101oCflz3lwnjhqaqqBL5mKUuYjpq","object":"response","status":"in_progress"}}


        event: response.in_progress

        data: {"type":"response.in_progress","response":{"id":"resp_dBs101oCflz3lwnjhqaqqBL5mKUuYjpq","object":"response","status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","item":{"content":[],"id":"msg_8j282phT85QoVSjk70M9k6L1ydMGDXsI","role":"assistant","status":"in_progress","type":"message"}}


        event: response.content_part.added

        data: {"type":"response.content_part.added","item_id":"msg_8j282phT85QoVSjk70M9k6L1ydMGDXsI","part":{"type":"output_text","text":""}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_8j282phT85QoVSjk70M9k6L1ydMGDXsI","delta":"I"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_8j282phT85QoVSjk70M9k6L1ydMGDXsI","delta":"''m"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_8j282phT85QoVSjk70M9k6L1ydMGDXsI","delta":"
        sorry"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_8j282phT85QoVSjk70M9k6L1ydMGDXsI","delta":"
        for"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_8j282phT85QoVSjk70M9k6L1ydMGDXsI","delta":"
        the"}


        event: response.output_text.done

        data: {"type":"response.output_text.done","item_id":"msg_8j282phT85QoVSjk70M9k6L1ydMGDXsI","text":"I''m
        sorry for the"}


        event: response.content_part.done

        data: {"type":"response.content_part.done","item_id":"msg_8j282phT85QoVSjk70M9k6L1ydMGDXsI","part":{"type":"output_text","annotations":[],"logprobs":[],"text":"I''m
        sorry for the"}}


        event: response.output_item.done

        data: {"type":"response.output_item.done","item":{"type":"message","status":"completed","id":"msg_8j282phT85QoVSjk70M9k6L1ydMGDXsI","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"I''m
        sorry for the"}],"role":"assistant"}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_dBs101oCflz3lwnjhqaqqBL5mKUuYjpq","object":"response","created_at":1799064226,"status":"completed","model":"SmolLM2-135M-Instruct-f16","output":[{"type":"message","status":"completed","id":"msg_8j282phT85QoVSjk70M9k6L1ydMGDXsI","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"I''m
        sorry for the"}],"role":"assistant"}],"usage":{"input_tokens":36,"output_tokens":5,"total_tokens":41,"input_tokens_details":{"cached_tokens":0}}},"timings":{"cache_n":0,"prompt_n":36,"prompt_ms":249.924,"prompt_per_token_ms":6.942333333333334,"prompt_per_second":144.04378931195083,"predicted_n":5,"predicted_ms":153.311,"predicted_per_token_ms":38.32775,"predicted_per_second":26.09075669717111}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
