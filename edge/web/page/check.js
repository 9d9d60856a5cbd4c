// How the device is doing, and what its sensors give.

import { following } from "./device.js";
import { $, make, sentence } from "./dom.js";
import { draw } from "./plot.js";

const isSeen = () => !$("check").hidden && !document.hidden;
// Only while it is looked at, since it costs the device's battery.
const trace = following({ type: "trace" }, (plot) => draw($("live"), plot, { rowHeight: 34, isLabelled: true }), () => {}, isSeen);
const milliseconds = (count) => `${Math.max(Math.round(count), 0)} ms`;

export function show({ standing, hookup, models, awaited, versions, last_update: update }, roundTrip) {
  const named = (model) => {
    const version = versions.find(({ name }) => name === model);
    return version ? `${model}, version ${version.number}` : model;
  };
  const facts = {
    Source: hookup.sources.join(" and "),
    "Frame rate": `${Math.round(standing.rate_hz)} a second`,
    "Sign to text": standing.delay_s === null ? "No sign yet" : milliseconds(1000 * standing.delay_s),
    "Round trip": milliseconds(roundTrip),
    Faults: Object.values(standing.faults).map(sentence).join(". ") || "None",
    "So far": Object.entries(standing.counts).map(([kind, count]) => `${kind}: ${count}`).join(", ") || "No mishaps",
    Models: [...models.map(named), ...awaited.map((model) => `${model} (awaited)`)].join("; ") || "None yet",
    "Last update": update ? `${update.at}. ${update.message}` : "Never",
  };
  $("facts").replaceChildren(...Object.entries(facts).flatMap(([term, text]) => [make("dt", {}, term), make("dd", {}, text)]));
  trace();
}
