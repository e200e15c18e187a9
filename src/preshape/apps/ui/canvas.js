// Drawing over the picture. Gradio runs this once and gives it `element`, whose content changes with each picture.
const MARK = "#ff2d87";
const tool = (name) => element.querySelector(`[name=${name}]`);
const layer = () => element.querySelector(`canvas.${element.dataset.layer || "none"}`);
const pen = (canvas) => canvas.getContext("2d", { willReadFrequently: true });
const wipe = (canvas) => pen(canvas).clearRect(0, 0, canvas.width, canvas.height);
let last = null;

function placeOf(event, canvas) {
  const box = canvas.getBoundingClientRect();
  return [((event.clientX - box.left) * canvas.width) / box.width, ((event.clientY - box.top) * canvas.height) / box.height];
}

function overThePicture(canvas) {
  const whole = Object.assign(document.createElement("canvas"), { width: canvas.width, height: canvas.height });
  for (const each of [element.querySelector("img"), canvas]) pen(whole).drawImage(each, 0, 0, whole.width, whole.height);
  return whole;
}

function strokeTo(place, canvas) {
  const context = Object.assign(pen(canvas), {
    lineWidth: Number(tool("width").value),
    lineCap: "round",
    strokeStyle: canvas.matches(".marks") ? MARK : tool("colour").value,
    globalCompositeOperation: tool("erase").checked ? "destination-out" : "source-over",
  });
  context.beginPath();
  context.moveTo(...last);
  context.lineTo(place[0] + 0.01, place[1]); // some browsers draw no dot for a line of no length
  context.stroke();
  last = place;
}

function pickColour(place, canvas) {
  const [red, green, blue] = pen(overThePicture(canvas)).getImageData(...place, 1, 1).data;
  tool("colour").value = `#${[red, green, blue].map((value) => value.toString(16).padStart(2, "0")).join("")}`;
  tool("pick").checked = false;
}

element.addEventListener("pointerdown", (event) => {
  const canvas = layer();
  if (event.target !== canvas) return;
  if (canvas.matches(".sketch") && tool("pick").checked) return pickColour(placeOf(event, canvas), canvas);
  canvas.setPointerCapture(event.pointerId);
  last = placeOf(event, canvas);
  strokeTo(last, canvas);
});
element.addEventListener("pointermove", (event) => last && strokeTo(placeOf(event, layer()), layer()));
element.addEventListener("lostpointercapture", () => (last = null));
element.addEventListener("click", (event) => event.target === tool("clear") && wipe(layer()));
element.addEventListener("load", () => element.querySelectorAll("canvas").forEach(wipe), true);

window.preshape = {
  showLayer(name) {
    element.dataset.layer = name;
  },
  // For a task's button: brings the progress into view, and returns what is drawn as a PNG, or "" for nothing.
  pressed() {
    document.querySelector("#progress").scrollIntoView({ block: "nearest", behavior: "smooth" });
    const canvas = layer();
    if (!canvas || !pen(canvas).getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)) return "";
    return canvas.toDataURL();
  },
};
