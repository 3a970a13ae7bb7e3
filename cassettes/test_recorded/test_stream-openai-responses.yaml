interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799064046, "services": []}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "stream": true, "store":
      false, "include": ["reasoning.encrypted_content"], "temperature": 0, "max_output_tokens":
      60, "input": [{"type": "message", "role": "user", "content": [{"type": "input_text",
      "text": "What is the capital of France?"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33525/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_NyhTFyKP0RnvSRPI6cXxFLuT057MJpFr","object":"response","status":"in_progress"}}


        event: response.in_progress

        data: {"type":"response.in_progress","response":{"id":"resp_NyhTFyKP0RnvSRPI6cXxFLuT057MJpFr","object":"response","status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","item":{"content":[],"id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","role":"assistant","status":"in_progress","type":"message"}}


        event: response.content_part.added

        data: {"type":"response.content_part.added","item_id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","part":{"type":"output_text","text":""}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","delta":"The"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","delta":"
        capital"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","delta":"
        of"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","delta":"
        France"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","delta":"
        is"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","delta":"
        Paris"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","delta":"."}


        event: response.output_text.done

        data: {"type":"response.output_text.done","item_id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","text":"The
        capital of France is Paris."}


        event: response.content_part.done

        data: {"type":"response.content_part.done","item_id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","part":{"type":"output_text","annotations":[],"logprobs":[],"text":"The
        capital of France is Paris."}}


        event: response.output_item.done

        data: {"type":"response.output_item.done","item":{"type":"message","status":"completed","id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"The
        capital of France is Paris."}],"role":"assistant"}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_NyhTFyKP0RnvSRPI6cXxFLuT057MJpFr","object":"response","created_at":1799064046,"status":"completed","model":"SmolLM2-135M-Instruct-f16","output":[{"type":"message","status":"completed","id":"msg_JefGiiHAPSXMH2bF7fi8z0YPbkyDtkqJ","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"The
        capital of France is Paris."}],"role":"assistant"}],"usage":{"input_tokens":37,"output_tokens":8,"total_tokens":45,"input_tokens_details":{"cached_tokens":36}}},"timings":{"cache_n":36,"prompt_n":1,"prompt_ms":71.992,"prompt_per_token_ms":71.992,"prompt_per_second":13.89043227025225,"predicted_n":8,"predicted_ms":510.81,"predicted_per_token_ms":72.97285714285714,"predicted_per_second":13.703725455648872}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
