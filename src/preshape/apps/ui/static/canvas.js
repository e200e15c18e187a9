// Drawing over the picture. Each task has its own layer, kept as a list of steps so that any can be undone.
import { $, all, element } from "./dom.js";

const MARK = "#ff2d87";
const LEAST_SIDE = 1000;
const [easel, sheet, photo, canvas, ghost] = ["#easel", "#sheet", "#sheet img", "#layer", "#ghost"].map((each) => $(each));
const pen = canvas.getContext("2d", { willReadFrequently: true });
const tool = () => $("[name=tool]:checked").value;
const takeTheBrush = () => ($("[name=tool][value=brush]").checked = true);

let layers = {}, task = "", coloured = false, size = [1, 1], zoom = 1, moving = null;
const steps = () => (layers[task] ??= []);

function draw(step) {
  pen.globalCompositeOperation = step.erases ? "destination-out" : "source-over";
  if (!step.points) pen.clearRect(0, 0, canvas.width, canvas.height);
  if (step.image) pen.drawImage(step.image, 0, 0, canvas.width, canvas.height);
  if (!step.points) return;
  Object.assign(pen, { lineWidth: step.width, lineCap: "round", lineJoin: "round", strokeStyle: step.colour });
  pen.beginPath();
  pen.moveTo(step.points[0][0] + 0.01, step.points[0][1]); // some browsers draw no dot for a line of no length
  for (const point of step.points) pen.lineTo(...point);
  pen.stroke();
}

function redraw() {
  [{}, ...steps()].forEach(draw);
  $("#undo").disabled = !steps().some((step) => !step.found);
  showShift();
}

function add(step) {
  steps().push(step);
  redraw();
}

function undo() {
  if (!$("#undo").disabled) steps().pop();
  redraw();
}

function placeOf(event) {
  const box = canvas.getBoundingClientRect();
  return [((event.clientX - box.left) * canvas.width) / box.width, ((event.clientY - box.top) * canvas.height) / box.height];
}

function pickColour(place) {
  const whole = element("canvas", { width: canvas.width, height: canvas.height }).getContext("2d");
  for (const each of [photo, canvas]) whole.drawImage(each, 0, 0, canvas.width, canvas.height);
  const colour = [...whole.getImageData(...place, 1, 1).data.slice(0, 3)];
  $("#colour").value = `#${colour.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
  takeTheBrush();
}

// The brushed thing at its new place, so that what is shown is what is used.
function showShift() {
  const { by } = document.forms.Move.elements;
  const [right, down] = by.value.split(",").map((text, axis) => parseFloat(text) / (text.includes("%") ? 100 : size[axis]));
  const context = ghost.getContext("2d");
  ghost.hidden = task !== "Move" || !(right || down);
  context.clearRect(0, 0, ghost.width, ghost.height);
  if (!ghost.hidden) context.drawImage(canvas, right * ghost.width, (down || 0) * ghost.height);
}

function startDragging(start) {
  return (place) => {
    const shift = place.map((value, axis) => Math.round(((value - start[axis]) * size[0]) / canvas.width));
    document.forms.Move.elements.by.value = shift.join(",");
    showShift();
  };
}

function startStroke(start) {
  const width = (Number($("#width").value) * Math.max(canvas.width, canvas.height)) / LEAST_SIDE / zoom;
  const step = { points: [start], width, colour: coloured ? $("#colour").value : MARK, erases: tool() === "erase" };
  add(step);
  return (place) => {
    draw({ ...step, points: [step.points.at(-1), place] });
    step.points.push(place);
  };
}

// The point under the pointer, or else in the middle, stays where it is.
function zoomBy(factor, event) {
  const frame = easel.getBoundingClientRect(), before = sheet.getBoundingClientRect();
  const [x, y] = event?.deltaY ? [event.clientX, event.clientY] : [frame.left + frame.width / 2, frame.top + frame.height / 2];
  zoom = Math.min(Math.max(zoom * factor, 1), 32);
  sheet.style.setProperty("--zoom", zoom);
  const after = sheet.getBoundingClientRect(), grown = after.width / before.width;
  easel.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
}

canvas.onpointerdown = (event) => {
  if (event.button !== 0 || !event.isPrimary) return;
  if (tool() === "pick") return pickColour(placeOf(event));
  canvas.setPointerCapture(event.pointerId);
  moving = (tool() === "drag" ? startDragging : startStroke)(placeOf(event));
};
canvas.onpointermove = (event) => event.isPrimary && moving?.(placeOf(event));
canvas.onlostpointercapture = () => {
  moving = null;
  showShift();
};
easel.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoomBy(Math.exp(-event.deltaY / 300), event);
}, { passive: false });
addEventListener("keydown", (event) => {
  const typing = event.target.matches("form input:not([type]), input[type=number]");
  if ((event.ctrlKey || event.metaKey) && event.key === "z" && !typing) undo();
});
$("#undo").onclick = undo;
$("#clear").onclick = () => {
  add({});
  takeTheBrush();
};
$("#zoom-in").onclick = () => zoomBy(1.5);
$("#zoom-out").onclick = () => zoomBy(1 / 1.5);
document.forms.Move.addEventListener("input", showShift);

// A new picture starts clean.
export function showPicture(address, pictureSize) {
  [layers, size, photo.src] = [{}, pictureSize, address];
  const scale = Math.min(Math.max(...size, LEAST_SIDE), 2 * LEAST_SIDE) / Math.max(...size);
  for (const each of [canvas, ghost]) [each.width, each.height] = size.map((side) => Math.max(Math.round(side * scale), 1));
  sheet.style.setProperty("--aspect", size[0] / size[1]);
  sheet.style.setProperty("--zoom", (zoom = 1));
  redraw();
}

export function showLayer(form) {
  [task, coloured] = [form.name, form.dataset.layer === "colours"];
  canvas.hidden = $("#brushes").hidden = !("layer" in form.dataset);
  canvas.classList.toggle("marks", !coloured);
  for (const each of all("[data-for]")) each.hidden = each.dataset.for !== task;
  takeTheBrush();
  redraw();
}

export const addImage = (image) => add({ image });

// Strokes that were made while the subjects were being found stay on top of them.
export function showSubjects(image, keepStrokes) {
  layers.Subjects = [{ image, found: true }, ...(keepStrokes ? (layers.Subjects ?? []).filter((step) => step.points) : [])];
  redraw();
}

export const isBlank = () => !pen.getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
export const drawing = () => new Promise((done) => canvas.toBlob(done));
