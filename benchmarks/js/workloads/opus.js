// libopus's SIMD build from @evan/opus: encode sound, and decode it again.
// One input is chords in stereo; the other is a voice-like buzz in mono, and chords at a low rate.
import { times } from "../random.js";

const sampleRate = 48000;
const frameLength = 960; // 20 ms
const setBitrate = 4002; // OPUS_SET_BITRATE_REQUEST

export async function load(module, require) {
  // The package compiles its own file as it loads.
  const { Module } = WebAssembly;
  WebAssembly.Module = new Proxy(Module, { construct: () => module });
  const { Encoder, Decoder } = require("./corpus/opus/wasm/index.js");
  WebAssembly.Module = Module;

  return ({ frames, channels, application, bitrate }) => {
    const encoder = new Encoder({ channels, application });
    const decoder = new Decoder({ channels });
    encoder.ctl(setBitrate, bitrate);
    const packets = frames.map((frame) => encoder.encode(frame));
    const sound = packets.map((packet) => decoder.decode(packet));
    encoder.drop();
    decoder.drop();
    return [...packets, ...sound];
  };
}

// A triangle wave between -1 and 1. Unlike Math.sin, it has the same bits on every machine.
const wave = (phase) => 4 * Math.abs((phase % 1) - 0.5) - 1;

// Returns frames of some tones with a little noise. The tones change every ten frames.
function sound(r, count, channels, nextTones) {
  let tones;
  return times(count, (frame) => {
    if (frame % 10 === 0) tones = nextTones();
    return Int16Array.from({ length: frameLength * channels }, (_, i) => {
      const second = (frame * frameLength + Math.floor(i / channels)) / sampleRate;
      const delay = (i % channels) / 7;
      const level = tones.reduce((sum, hertz) => sum + wave(hertz * second + delay), 0) / tones.length;
      return 12000 * level + r.int(-300, 300);
    });
  });
}

function music(r, count, bitrate) {
  const chord = () => times(4, () => r.int(110, 3000));
  return { frames: sound(r, count, 2, chord), channels: 2, application: "audio", bitrate };
}

function voice(r, count, bitrate) {
  const harmonics = (pitch) => times(6, (i) => pitch * (i + 1));
  return { frames: sound(r, count, 1, () => harmonics(r.int(90, 240))), channels: 1, application: "voip", bitrate };
}

export const inputs = {
  train: (r) => [music(r, 1500, 128000), music(r, 1000, 24000)],
  time: (r) => [voice(r, 30, 12000), voice(r, 30, 24000), voice(r, 30, 40000), music(r, 40, 64000)],
};
