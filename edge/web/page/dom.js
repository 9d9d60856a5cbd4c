// Everything from the device goes into the page as text, through these.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// A screen reader repeats a live region whenever it is written, changed or not.
export function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

let fading;
export function tell(text) {
  write("message", sentence(text));
  clearTimeout(fading);
  fading = setTimeout(write, 10000, "message", "");
}

// A failure is shown, whatever the action.
export const telling = (action) => (...details) => action(...details)?.catch((error) => tell(error.message));

export function onClick(id, action) {
  $(id).onclick = telling(action);
}

export function onSubmit(id, action) {
  $(id).onsubmit = telling((event) => {
    event.preventDefault();
    return action(Object.fromEntries(new FormData(event.target)), event.target);
  });
}
