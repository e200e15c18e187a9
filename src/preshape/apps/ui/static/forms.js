// From a form to a request. Only what differs from its default is sent, which keeps the commands short.
import * as canvas from "./canvas.js";
import { $, all } from "./dom.js";
import { upload } from "./server.js";

const SIZES = ["size", "aspect", "left", "right", "top", "bottom"];
const FULL_SIZE = ["generate", "outpaint", "vary", "paint"];

async function valueOf(control) {
  if (control.type === "file") {
    const keys = await Promise.all([...control.files].map((file) => upload(file)));
    return control.multiple && keys.length ? keys : keys[0];
  }
  if (control.type === "checkbox") return control.checked || undefined;
  const text = control.value.trim();
  if (!text || text === control.defaultValue) return undefined;
  return ["number", "range"].includes(control.type) ? Number(text) : text;
}

const optionsOf = async (controls) => Object.fromEntries(await Promise.all(controls.map(async (each) => [each.name, await valueOf(each)])));

export async function sizeRequest(form) {
  const options = await optionsOf(all("[name]", form).filter((each) => SIZES.includes(each.name)));
  return { verb: $("button", form).dataset.verb, options };
}

export async function taskRequest(form, button) {
  const { verb, title, needs, takes, alone } = button.dataset;
  const layer = needs ?? takes, preset = $("#preset").value;
  if (needs && canvas.isBlank()) throw new Error(`${needs === "sketch" ? "Paint" : "Brush"} over a part of the picture first.`);
  const drawn = layer && !canvas.isBlank() && canvas.drawing();
  const options = await optionsOf(alone === undefined ? all("[name]", form) : []);
  if (drawn) options[layer] = await upload(await drawn, "drawing.png");
  if (preset === "paper" && FULL_SIZE.includes(verb) && $("#full input").checked) options.full_size = true;
  const named = options.text ?? options.content ?? form.elements.like?.files[0]?.name;
  return {
    verb, options, preset,
    title: named ? `${title}: ${named}` : options.tile ? "Tiles" : title,
    count: Math.round($("#count").value),
    seed: $("#seed").value ? Math.round($("#seed").value) : null,
  };
}
