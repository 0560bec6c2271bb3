for (const box of document.querySelectorAll("input[type=search]")) {
  const rows = box.parentElement.querySelectorAll("tbody tr");
  box.addEventListener("input", () => {
    const wanted = box.value.toLowerCase();
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  });
}

const { config, specs, charts } = JSON.parse(document.getElementById("charts").textContent);
const explorers = new Map();
for (const box of document.querySelectorAll(".explorer")) {
  const stops = charts[box.querySelector("[data-chart]").dataset.chart].rows;
  explorers.set(box, explore(box, stops));
}
for (const place of document.querySelectorAll("[data-chart]")) {
  const { spec, rows, width, columns } = charts[place.dataset.chart];
  const legend = { ...config.legend, columns };
  const whole = { ...specs[spec], config: { ...config, legend }, width, datasets: { rows } };
  // One chart that fails must not take the rest with it.
  try {
    const options = { mode: "vega-lite", renderer: "svg", actions: false };
    const { view } = await vegaEmbed(place, whole, options);
    explorers.get(place.closest(".explorer"))?.add(place, view);
  } catch (error) {
    place.textContent = "This chart could not be drawn.";
    console.error(error);
  }
  // Let the reader scroll meanwhile. Unlike a timer, a message is not slowed in a hidden tab.
  await new Promise((resume) => {
    const channel = new MessageChannel();
    channel.port1.onmessage = resume;
    channel.port2.postMessage(null);
  });
}
document.body.dataset.state = "drawn";
