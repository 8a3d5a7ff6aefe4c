// Five sounds that differ in rhythm as well as pitch, so that they carry over a fan.

// Each note: hertz, start and length in seconds.
const TUNES = {
  countdown: { wave: "sine", notes: [[880, 0, 0.09]] },
  accepted: { wave: "triangle", notes: [[784, 0, 0.11], [1175, 0.12, 0.28]] },
  warned: { wave: "triangle", notes: [[784, 0, 0.11], [1175, 0.12, 0.2], [392, 0.45, 0.5]] },
  retake: { wave: "square", notes: [[494, 0, 0.13], [494, 0.2, 0.13], [494, 0.4, 0.13]] },
  failed: { wave: "sawtooth", notes: [[262, 0, 0.35], [175, 0.38, 0.7]] },
};

const audio = new AudioContext();
const notice = document.getElementById("sound");

export function play(name) {
  if (audio.state !== "running") return; // or it would sound later, about another box
  const { wave, notes } = TUNES[name];
  for (const [frequency, offset, length] of notes) {
    const start = audio.currentTime + offset;
    const tone = new OscillatorNode(audio, { type: wave, frequency });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setTargetAtTime(0.35, start, 0.005);
    volume.gain.setTargetAtTime(0, start + length - 0.03, 0.01);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + length + 0.05);
  }
}

function showNotice() {
  notice.hidden = audio.state === "running";
}

audio.onstatechange = showNotice;
setTimeout(showNotice, 300); // a browser that allows sound takes a moment to say so
for (const gesture of ["click", "keydown"]) addEventListener(gesture, () => audio.resume(), true);
