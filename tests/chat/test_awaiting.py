import asyncio
import contextvars
import threading

import pytest

import exarch
from exarch.testing import call, scripted
from tests.support.asking import said
from tests.support.vendor import Answer, failure, stall
from tests.support.wires import Turn

user = contextvars.ContextVar("user")


async def happened(event):
    assert await asyncio.to_thread(event.wait, 30)


def test_gives_what_ask_gives(vendor, any_provider):
    vendor.answer('{"value": 7}', failure(400))
    assert asyncio.run(any_provider.ask_async("Count", system="Be brief.", schema=int)).value == 7
    with pytest.raises(exarch.ApiError):
        asyncio.run(any_provider.ask_async("Hi"))


def test_a_chat_keeps_its_turns(provider):
    async def talk(chat):
        await chat.ask_async("One")
        await chat.ask_async("Two")
        return chat

    assert [message["content"] for message in asyncio.run(talk(provider.chat())).transcript[::2]] == ["One", "Two"]


def test_hundreds_are_in_flight_at_once(vendor, provider):
    everyone = threading.Barrier(300, timeout=100)

    def echo(request):
        everyone.wait()
        return request.body["messages"][0]["content"]

    async def crowd():
        return await asyncio.gather(*(provider.ask_async(f"n{number}") for number in range(300)))

    vendor.default = echo
    assert [reply.text for reply in asyncio.run(crowd())] == [f"n{number}" for number in range(300)]


@pytest.mark.parametrize("answer", [Answer(then="silence"), stall("One", then="hang")], ids=["headers", "body"])
def test_cancelling_the_task_closes_the_socket_and_the_chat_counts_the_turn(vendor, provider, answer):
    chat = vendor.answer(answer) and provider.chat()

    async def give_up():
        task = asyncio.create_task(chat.ask_async("Count"))
        await happened(vendor.hanging)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await happened(vendor.hung_up)
        while not chat.usage:
            await asyncio.sleep(0.01)

    asyncio.run(give_up())
    assert (chat.transcript, chat.usage.unreported, len(vendor.posts)) == ([], 1, 1)


@pytest.mark.parametrize("first", ["blocks", "waits"])
def test_after_a_cancel_no_further_tool_runs(vendor, provider, first):
    began, release, ran = threading.Event(), threading.Event(), []

    def blocks():
        began.set()
        release.wait(30)

    async def waits():
        began.set()
        await asyncio.sleep(30)

    def charge():
        ran.append("charge")

    async def give_up():
        chat = provider.chat(tools=[blocks, waits, charge])
        task = asyncio.create_task(chat.ask_async("Pay"))
        await happened(began)
        task.cancel()
        await asyncio.wait([task], timeout=10)
        assert task.cancelled()
        release.set()
        async with asyncio.timeout(10):
            while not chat.usage or len(asyncio.all_tasks()) > 1:
                await asyncio.sleep(0.01)

    vendor.answer(Turn(calls=[(first, {}), ("charge", {})]))
    asyncio.run(give_up())
    assert (ran, len(vendor.posts)) == ([], 1)


def test_async_tools_run_on_the_callers_loop_and_all_tools_see_its_context():
    async def app():
        loop, queue = asyncio.get_running_loop(), asyncio.Queue()
        loop.call_later(0.01, queue.put_nowait, "mail")

        async def fetch():
            return [await queue.get(), asyncio.get_running_loop() is loop, user.get()]

        def plain():
            return [threading.current_thread() is threading.main_thread(), user.get()]

        user.set("ada")
        return await scripted(call("fetch"), call("plain"), "Done.").ask_async("Go", tools=[fetch, plain])

    assert [step["content"] for step in asyncio.run(app()).steps[1::2]] == ['["mail",true,"ada"]', '[false,"ada"]']


def test_an_async_tool_may_ask_in_turn_even_by_blocking():
    async def ping():
        return "pong"

    async def delegate():
        awaited = await scripted(call("ping"), "One.").ask_async("Go", tools=[ping])
        return f"{awaited} {scripted(call('ping'), 'Two.').ask('Go', tools=[ping])}"

    reply = asyncio.run(scripted(call("delegate"), "Done.").ask_async("Go", tools=[delegate]))
    assert reply.steps[1]["content"] == "One. Two."


def test_on_delta_runs_on_the_loop_in_order_and_may_be_async(vendor, provider):
    text, heard, threads = " ".join(map(str, range(500))), [], set()

    async def hear(delta):
        await asyncio.sleep(0)
        heard.append(delta)
        threads.add(threading.current_thread())

    vendor.answer(text)
    assert asyncio.run(provider.ask_async("Count", on_delta=hear)).text == said(heard) == text
    assert threads == {threading.current_thread()}


def test_an_exception_in_on_delta_closes_the_request(vendor, provider):
    vendor.answer(stall("One two", then="hang"))
    with pytest.raises(ZeroDivisionError):
        asyncio.run(provider.ask_async("Count", on_delta=lambda _: 1 / 0))
    assert vendor.hung_up.wait(30)


def test_a_cancel_handle_works_too(vendor, provider):
    cancel = exarch.Cancel()
    vendor.answer(stall("One", then="hang"))
    with pytest.raises(exarch.CancelledError) as caught:
        asyncio.run(provider.ask_async("Count", cancel=cancel, on_delta=lambda _: cancel.cancel()))
    assert caught.value.reply.text == "One"


def test_a_cancel_reaches_an_async_tool_of_a_blocking_ask():
    cancel, unwound = exarch.Cancel(), threading.Event()

    async def slow():
        cancel.cancel()
        try:
            await asyncio.sleep(100)
        finally:
            unwound.set()

    with pytest.raises(exarch.CancelledError):
        scripted(call("slow")).ask("Go", tools=[slow], cancel=cancel)
    assert unwound.wait(30)
