// Captions, corrections and typing, both ways.

import { ask } from "./device.js";
import { $, make, onClick, onSubmit, telling, write } from "./dom.js";

const EARLIER_LINES = 4;
let earlier = [], isMuted = false, isSpeaking = false, hasVoice = true;

// A new node is read out even when its text is the same as the last one's.
const announce = (text) => $("announcer").replaceChildren(make("span", {}, text));

function caption(text, beginsLine) {
  const before = $("said").textContent;
  if (beginsLine && before) earlier = [...earlier, before].slice(-EARLIER_LINES);
  write("earlier", earlier.join("\n"));
  write("said", text);
}

function offer(texts, wrong = "") {
  const choice = (text) => make("button", { onclick: telling(() => ask({ type: "correct", text, wrong })) }, `${text}?`);
  $("others").replaceChildren(...texts.map(choice));
}

function showVoice() {
  $("mute").setAttribute("aria-pressed", isMuted);
  const silence = !hasVoice ? "Speech is off on the device" : isMuted ? "Muted: nothing is spoken" : "";
  write("voice", silence || (isSpeaking ? "Speaking…" : ""));
}

function act({ action, text, muted }) {
  isMuted = muted;
  if (action === "clear") earlier = [];
  if (action === "speak") offer([]);
  if (["undo", "clear", "correct"].includes(action)) {
    caption(text, false);
    announce(text || "No text");
    offer([]);
  }
}

export function hear(event) {
  switch (event.event) {
    case "sign":
      caption(event.transcript, event.transcript === event.text);
      announce(event.text);
      offer(event.others, event.text);
      break;
    case "unsure":
      if (event.texts.length) offer(event.texts);
      break;
    case "guess":
      write("guess", event.best && `${event.best}…`);
      break;
    case "action":
      act(event);
      break;
    case "typed":
      if (event.by === "wearer") {
        caption(event.text, true);
        offer([]);
      } else write("reply", event.text);
      break;
    case "speaking":
      isSpeaking = event.now;
  }
  showVoice();
}

export function restore({ standing: { transcript, reply, muted }, has_voice }) {
  if (transcript) caption(transcript, false);
  write("reply", reply);
  write("guess", "");
  [isMuted, isSpeaking, hasVoice] = [muted, false, has_voice];
  showVoice();
}

for (const action of ["undo", "speak", "mute"]) onClick(action, () => ask({ type: "act", action }));
onClick("turn", () => $("turn").setAttribute("aria-pressed", $("stage").classList.toggle("turned")));

// What was typed stays in its box until the device has it.
for (const [id, type] of [["say", "say"], ["answer", "show"]]) {
  onSubmit(id, ({ text }, form) => ask({ type, text }).then(() => form.reset()));
}
