import asyncio

import dspy

dspy.configure(lm=(lm := dspy.LM("openai/gpt-4o", engine="litellm", model_type="chat", cache=False)))
predict = dspy.Predict("question -> answer")


async def streamed():
    listener = dspy.streaming.StreamListener("answer")
    *pieces, last = [each async for each in dspy.streamify(predict, stream_listeners=[listener])(question="And now?")]
    return "".join(piece.chunk for piece in pieces).strip(), last.answer


RESULT = [predict(question="Where?").answer, lm.history[-1]["usage"]["total_tokens"]]
RESULT += [asyncio.run(predict.acall(question="Again?")).answer, *asyncio.run(streamed())]
