from pytest_toolscore import Actor, persona


async def log_in(me: Actor, user, password):
    reply = await me.http.post("/login", json={"user": user, "password": password})
    me.http.headers["Authorization"] = f"Bearer {reply.json()['token']}"


@persona(role="member", phase=1)
async def owner(me: Actor):
    await log_in(me, "owner", "correct-horse-battery")
    created = await me.http.post("/todos", json={"title": "Water the plants"})
    me.kept["path"] = f"/todos/{created.json()['id']}"
    await me.http.get(me.kept["path"])


@persona(role="outsider", phase=2)
async def neighbour(me: Actor):
    path = me.earlier("owner")[0].kept["path"]
    refusal = await me.http.get(path)
    if "message" not in refusal.json():
        me.finding("bare-401", evidence=refusal, suggestion="Say how to log in.")
    await log_in(me, "neighbour", "purple-monkey-dishwasher")
    await me.http.get(path)
