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
    body: '{"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "temperature": 0, "max_tokens":
      60, "stream": true, "messages": [{"role": "user", "content": [{"type": "text",
      "text": "What is the capital of France?", "cache_control": {"type": "ephemeral"}}]}]}'
    headers: {}
    method: POST
    uri: http://127.0.0.1:33525/v1/messages
  response:
    body:
      string: 'event: message_start

        data: {"type":"message_start","message":{"id":"chatcmpl-ghSANgwIEGExo5Z7X4617gJHu5sDzPJb","type":"message","role":"assistant","content":[],"model":"SmolLM2-135M-Instruct-f16","stop_reason":null,"stop_sequence":null,"usage":{"cache_read_input_tokens":36,"input_tokens":1,"output_tokens":0}}}


        event: content_block_start

        data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"The"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        capital"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        of"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        France"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        is"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"
        Paris"}}


        event: content_block_delta

        data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"."}}


        event: content_block_stop

        data: {"type":"content_block_stop","index":0}


        event: message_delta

        data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"output_tokens":8}}


        event: message_stop

        data: {"type":"message_stop"}


        '
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
