interactions:
- request:
    body: null
    headers: {}
    method: GET
    uri: https://exarch.invalid/setting
  response:
    body:
      string: '{"version": 1, "recorded_at": 1799064049, "services": []}'
    headers: {}
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "stream": true, "store":
      false, "include": ["reasoning.encrypted_content"], "instructions": "Answer in
      one sentence.", "temperature": 0, "max_output_tokens": 60, "input": [{"type":
      "message", "role": "user", "content": [{"type": "input_text", "text": "My name
      is Ada. Say hello."}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33525/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_GHULEQNP1Xp9ldHM4B8pq5rEPnIgfHaw","object":"response","status":"in_progress"}}


        event: response.in_progress

        data: {"type":"response.in_progress","response":{"id":"resp_GHULEQNP1Xp9ldHM4B8pq5rEPnIgfHaw","object":"response","status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","item":{"content":[],"id":"msg_YsWAdBXh1twEpbCbcaCKCh9myJTfH05q","role":"assistant","status":"in_progress","type":"message"}}


        event: response.content_part.added

        data: {"type":"response.content_part.added","item_id":"msg_YsWAdBXh1twEpbCbcaCKCh9myJTfH05q","part":{"type":"output_text","text":""}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_YsWAdBXh1twEpbCbcaCKCh9myJTfH05q","delta":"Hello"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_YsWAdBXh1twEpbCbcaCKCh9myJTfH05q","delta":","}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_YsWAdBXh1twEpbCbcaCKCh9myJTfH05q","delta":"
        Ada"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_YsWAdBXh1twEpbCbcaCKCh9myJTfH05q","delta":"."}


        event: response.output_text.done

        data: {"type":"response.output_text.done","item_id":"msg_YsWAdBXh1twEpbCbcaCKCh9myJTfH05q","text":"Hello,
        Ada."}


        event: response.content_part.done

        data: {"type":"response.content_part.done","item_id":"msg_YsWAdBXh1twEpbCbcaCKCh9myJTfH05q","part":{"type":"output_text","annotations":[],"logprobs":[],"text":"Hello,
        Ada."}}


        event: response.output_item.done

        data: {"type":"response.output_item.done","item":{"type":"message","status":"completed","id":"msg_YsWAdBXh1twEpbCbcaCKCh9myJTfH05q","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Hello,
        Ada."}],"role":"assistant"}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_GHULEQNP1Xp9ldHM4B8pq5rEPnIgfHaw","object":"response","created_at":1799064049,"status":"completed","model":"SmolLM2-135M-Instruct-f16","output":[{"type":"message","status":"completed","id":"msg_YsWAdBXh1twEpbCbcaCKCh9myJTfH05q","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Hello,
        Ada."}],"role":"assistant"}],"usage":{"input_tokens":27,"output_tokens":5,"total_tokens":32,"input_tokens_details":{"cached_tokens":26}}},"timings":{"cache_n":26,"prompt_n":1,"prompt_ms":85.301,"prompt_per_token_ms":85.301,"prompt_per_second":11.723191990715232,"predicted_n":5,"predicted_ms":311.168,"predicted_per_token_ms":77.792,"predicted_per_second":12.854792266556972}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "stream": true, "store":
      false, "include": ["reasoning.encrypted_content"], "instructions": "Answer in
      one sentence.", "temperature": 0, "max_output_tokens": 60, "input": [{"type":
      "message", "role": "user", "content": [{"type": "input_text", "text": "My name
      is Ada. Say hello."}]}, {"type": "message", "role": "assistant", "content":
      [{"type": "output_text", "text": "Hello, Ada."}]}, {"type": "message", "role":
      "user", "content": [{"type": "input_text", "text": "What is my name?"}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33525/v1/responses
  response:
    body:
      string: 'event: response.created

        data: {"type":"response.created","response":{"id":"resp_O6iXvqe6F3xJOWaCFaTdTGeerm6h6xzC","object":"response","status":"in_progress"}}


        event: response.in_progress

        data: {"type":"response.in_progress","response":{"id":"resp_O6iXvqe6F3xJOWaCFaTdTGeerm6h6xzC","object":"response","status":"in_progress"}}


        event: response.output_item.added

        data: {"type":"response.output_item.added","item":{"content":[],"id":"msg_QnjAqEpd6Djp8CNkYBbaomUZSN8ApcKy","role":"assistant","status":"in_progress","type":"message"}}


        event: response.content_part.added

        data: {"type":"response.content_part.added","item_id":"msg_QnjAqEpd6Djp8CNkYBbaomUZSN8ApcKy","part":{"type":"output_text","text":""}}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_QnjAqEpd6Djp8CNkYBbaomUZSN8ApcKy","delta":"My"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_QnjAqEpd6Djp8CNkYBbaomUZSN8ApcKy","delta":"
        name"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_QnjAqEpd6Djp8CNkYBbaomUZSN8ApcKy","delta":"
        is"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_QnjAqEpd6Djp8CNkYBbaomUZSN8ApcKy","delta":"
        Ada"}


        event: response.output_text.delta

        data: {"type":"response.output_text.delta","item_id":"msg_QnjAqEpd6Djp8CNkYBbaomUZSN8ApcKy","delta":"."}


        event: response.output_text.done

        data: {"type":"response.output_text.done","item_id":"msg_QnjAqEpd6Djp8CNkYBbaomUZSN8ApcKy","text":"My
        name is Ada."}


        event: response.content_part.done

        data: {"type":"response.content_part.done","item_id":"msg_QnjAqEpd6Djp8CNkYBbaomUZSN8ApcKy","part":{"type":"output_text","annotations":[],"logprobs":[],"text":"My
        name is Ada."}}


        event: response.output_item.done

        data: {"type":"response.output_item.done","item":{"type":"message","status":"completed","id":"msg_QnjAqEpd6Djp8CNkYBbaomUZSN8ApcKy","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"My
        name is Ada."}],"role":"assistant"}}


        event: response.completed

        data: {"type":"response.completed","response":{"id":"resp_O6iXvqe6F3xJOWaCFaTdTGeerm6h6xzC","object":"response","created_at":1799064050,"status":"completed","model":"SmolLM2-135M-Instruct-f16","output":[{"type":"message","status":"completed","id":"msg_QnjAqEpd6Djp8CNkYBbaomUZSN8ApcKy","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"My
        name is Ada."}],"role":"assistant"}],"usage":{"input_tokens":47,"output_tokens":6,"total_tokens":53,"input_tokens_details":{"cached_tokens":31}}},"timings":{"cache_n":31,"prompt_n":16,"prompt_ms":297.188,"prompt_per_token_ms":18.57425,"prompt_per_second":53.83797461539497,"predicted_n":6,"predicted_ms":433.648,"predicted_per_token_ms":86.7296,"predicted_per_second":11.53008892004575}}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
