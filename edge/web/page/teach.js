// The vocabulary, lessons, wearers, and one's own signs in and out.

import { ask, call, read } from "./device.js";
import { $, make, onClick, onSubmit, sentence, tell, telling, write } from "./dom.js";
import { draw } from "./plot.js";

const MOST_LISTED = 100;
let signs = [], chosen = "";
let jobController = new AbortController();

export async function refresh() {
  const vocabulary = await ask({ type: "browse" });
  signs = vocabulary.signs;
  list();
  write("teach-title", `Signs (${vocabulary.wearer}, ${vocabulary.hand} hand)`);
  $("wearers").replaceChildren(...vocabulary.wearers.map((value) => make("option", { value })));
  const offer = (model) => make("button", { onclick: telling(() => download(vocabulary.wearer, model)) }, `Download for ${model}`);
  $("downloads").replaceChildren(...vocabulary.taught.map(offer));
}

function list() {
  const wanted = $("filter").value.trim().toLowerCase();
  const found = signs.filter(({ sign, says }) => `${sign} ${says}`.toLowerCase().includes(wanted));
  const items = found.slice(0, MOST_LISTED).map((entry) => {
    const meaning = entry.does ? `does ${entry.does}` : `says ${entry.says || entry.sign}`;
    return make("li", {}, make("button", { onclick: () => edit(entry) }, entry.sign, " ", make("small", {}, meaning)));
  });
  if (found.length > MOST_LISTED) items.push(make("li", {}, `And ${found.length - MOST_LISTED} more: search for them.`));
  $("signs").replaceChildren(...items);
}

function edit({ sign, says, does }) {
  chosen = sign;
  write("editor-title", sign);
  $("rename").elements.name.value = sign;
  $("assign").elements.says.value = says;
  $("assign").elements.does.value = does ?? "";
  $("editor").showModal();
}

function follow(reply) {
  switch (reply.type) {
    case "cue":
    case "done":
      write("cue", sentence(reply.message));
      break;
    case "countdown":
      write("countdown", reply.seconds ? String(reply.seconds) : "Go");
      break;
    case "progress":
      $("notes").append(make("li", {}, sentence(reply.message)));
      break;
    case "plot": {
      const canvas = make("canvas", { role: "img", ariaLabel: `Plot of take ${$("takes").children.length + 1}` });
      $("takes").append(canvas);
      write("countdown", "");
      draw(canvas, reply, { rowHeight: 12, isLabelled: false });
    }
  }
}

// Shows a change as it goes. Closing the dialog cancels it. Resolves to whether it was done.
async function errand(title, start) {
  jobController.abort();
  jobController = new AbortController();
  const { signal } = jobController;
  $("editor").close();
  for (const id of ["countdown", "takes", "notes"]) $(id).replaceChildren();
  write("lesson-title", title);
  write("cue", "One moment…");
  write("leave", "Cancel");
  $("lesson").showModal();
  const last = await start(signal).catch((error) => error);
  if (signal.aborted) return false;
  if (last.type !== "done") write("cue", last instanceof Error ? sentence(last.message) : "The link broke off.");
  write("countdown", "");
  write("leave", "Close");
  await refresh().catch(() => {});
  return last.type === "done";
}

const change = (title, request) => errand(title, (signal) => ask(request, follow, signal));

async function download(wearer, model) {
  tell("Gathering the takes…");
  const href = URL.createObjectURL(await (await call(`takes?${new URLSearchParams({ model })}`)).blob());
  make("a", { href, download: `${wearer}-${model}.npz` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  tell("Downloaded.");
}

// The close event is queued, so it can arrive after the next job has reopened the dialog.
$("lesson").onclose = ({ target }) => {
  if (!target.open) jobController.abort();
};
$("filter").oninput = list;
onSubmit("add", async ({ sign, says }, form) => {
  if (await change(`Teaching ${sign}`, { type: "teach", sign, says })) form.reset();
});
onSubmit("rename", ({ name }) => change(`Renaming ${chosen}`, { type: "rename", sign: chosen, name }));
onSubmit("assign", ({ says, does }) => change(chosen, { type: "assign", sign: chosen, says, does: does || null }));
onSubmit("wear", ({ name, hand }) => change("Switching wearer", { type: "wear", name, hand: hand || null }));
onClick("again", () => change(`Teaching ${chosen} again`, { type: "teach", sign: chosen }));
onClick("more", () => change(`More takes of ${chosen}`, { type: "teach", sign: chosen, more: true }));
onClick("forget", () => change(`Forgetting ${chosen}`, { type: "forget", sign: chosen }));
onClick("unforget", () => change("Undoing", { type: "unforget" }));
onClick("calibrate", () => change("Calibrating", { type: "calibrate" }));
$("restore").onchange = async ({ target }) => {
  const body = target.files[0];
  if (body) await errand("Restoring", async (signal) => read(await call("takes", { method: "PUT", body, signal }), follow));
  target.value = "";
};
