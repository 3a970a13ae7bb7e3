"""A conversation that outlives its process. Run it twice."""

import exarch

chat = exarch.connect().chat(system="Be brief.", record="talk.jsonl")
print(chat.ask("What is my name?" if chat.transcript else "Hello, my name is Ada."))
print(f"{len(chat.transcript)} messages so far: {chat.usage}")
