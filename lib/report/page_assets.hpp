#pragma once

// Neither may hold an angle bracket or an ampersand, since they are written out as any other text is.
namespace sim::report {

constexpr const char* page_style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2530; max-width: 1160px; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.5em; margin-bottom: .2em; }
h2 { font-size: 1.15em; margin-top: 1.8em; border-bottom: 1px solid #d8dde3; }
table { border-collapse: collapse; margin: .8em 0; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .15em 1.6em .15em 0; }
pre { background: #f4f6f8; padding: 1em; overflow-x: auto; }
meter { width: 16em; }
small { display: block; font-weight: normal; color: #5b6673; }
.good { color: #0a7a45; font-weight: 600; }
.bad { color: #b3261e; font-weight: 600; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 460px), 1fr)); gap: 1.5em; }
figure { margin: 0; }
figcaption { font-weight: 600; overflow-wrap: anywhere; }
svg { font-size: 12px; fill: #5b6673; }
svg path { fill: none; stroke-linecap: round; stroke-linejoin: round; }
svg image { image-rendering: pixelated; }
.grid { stroke: #e3e7ec; }
.curve { stroke-width: 1.6; }
.dots { stroke-width: 5; }
.frame { max-width: 100%; max-height: 560px; }
.legend span { border-left: 12px solid; padding: 0 1em 0 .4em; }
.colour-bar, .slider { display: flex; gap: .6em; align-items: center; margin: .3em 0; font-size: 13px; }
.colour-bar img, .slider input { flex: 1; height: 12px; min-width: 0; }
.slider output { min-width: 7em; }
)";

constexpr const char* page_script = R"(
for (const slider of document.querySelectorAll('.film input')) {
  const film = slider.closest('.film');
  const frames = film.querySelectorAll('.frame');
  slider.oninput = function () {
    frames.forEach(function (frame, number) { frame.hidden = number != slider.value; });
    film.querySelector('output').value = frames[slider.value].alt;
  };
}
)";

}  // namespace sim::report
