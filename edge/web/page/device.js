// The way to the device. Requests and replies are the control socket's.

const SILENCE_MS = 4000, RETRY_MS = 500;

// The token comes after the #, which no request carries, and is taken out of the address bar.
function takeToken() {
  if (location.hash.length > 1) localStorage.token = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
}
takeToken();
addEventListener("hashchange", takeToken);

export async function call(path, options = {}) {
  const headers = { Authorization: `Bearer ${encodeURIComponent(localStorage.token ?? "")}` };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Error("the device doesn't answer");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

// Returns the last reply, and throws a failure.
export async function read(response, onReply = () => {}) {
  const chunks = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let last, unread = "";
  for (let chunk; !(chunk = await chunks.read()).done; ) {
    const lines = (unread + chunk.value).split("\n");
    unread = lines.pop();
    for (const line of lines) {
      last = JSON.parse(line);
      if (last.type === "failure") throw new Error(last.message);
      onReply(last);
    }
  }
  if (!last) throw new Error("the device gave no answer");
  return last;
}

export async function ask(request, onReply, signal = AbortSignal.timeout(2 * SILENCE_MS)) {
  return read(await call("ask", { method: "POST", body: JSON.stringify(request), signal }), onReply);
}

// Returns a function that begins to ask, again and again for as long as it is wanted. The device sends something each
// second, so silence means a dead link.
export function following(request, onReply, onBreak, isWanted) {
  let isBusy = false;
  return async () => {
    if (isBusy) return;
    isBusy = true;
    while (isWanted()) {
      const attempt = new AbortController();
      const abort = () => attempt.abort();
      let timer = setTimeout(abort, SILENCE_MS), count = 0;
      const error = await ask(request, (reply) => {
        clearTimeout(timer);
        timer = setTimeout(abort, isWanted() ? SILENCE_MS : 0);
        onReply(reply, count++ === 0);
      }, attempt.signal).catch((error) => error);
      clearTimeout(timer);
      onBreak(error);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    isBusy = false;
  };
}
