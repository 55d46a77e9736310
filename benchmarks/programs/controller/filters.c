// Signal processing, at one sample a tick.
#include <math.h>

#include "controller.h"

static const float tau = 6.2831853f;

void biquad_low_pass(Biquad *f, float cutoff, float q) {
  float w = tau * cutoff / TICKS_PER_SECOND, alpha = sinf(w) / (2 * q), a0 = 1 + alpha;
  *f = (Biquad){.b1 = (1 - cosf(w)) / a0, .a1 = -2 * cosf(w) / a0, .a2 = (1 - alpha) / a0};
  f->b0 = f->b2 = f->b1 / 2;
}

float biquad_step(Biquad *f, float x) {
  float y = f->b0 * x + f->z1;
  f->z1 = f->b1 * x - f->a1 * y + f->z2;
  f->z2 = f->b2 * x - f->a2 * y;
  return y;
}

float median_step(Median *f, float x) {
  f->window[f->next++ % COUNT(f->window)] = x;
  float sorted[COUNT(f->window)];
  for (size_t i = 0; i < COUNT(sorted); i++) {
    size_t j = i;
    for (; j > 0 && sorted[j - 1] > f->window[i]; j--) sorted[j] = sorted[j - 1];
    sorted[j] = f->window[i];
  }
  return sorted[COUNT(sorted) / 2];
}

float kalman_step(Kalman *f, float x) {
  f->variance += f->drift;
  float gain = f->variance / (f->variance + f->noise);
  f->variance *= 1 - gain;
  return f->estimate += gain * (x - f->estimate);
}

// The gains are in thousandths. The integral rests while the output is at a limit.
float pid_step(Pid *pid, float error) {
  float integral = pid->integral + error * settings.ki / (1000 * TICKS_PER_SECOND);
  float output = (error * settings.kp + (error - pid->previous) * TICKS_PER_SECOND * settings.kd) / 1000 + integral;
  pid->previous = error;
  if (output > 0 && output < 1) pid->integral = integral;
  return fminf(fmaxf(output, 0), 1);
}

// Returns the amplitude of the strongest tone, by an FFT under a Hann window.
float spectrum_peak(const float samples[SPECTRUM], float *frequency) {
  static float cosine[SPECTRUM];
  if (cosine[0] == 0)
    for (int i = 0; i < SPECTRUM; i++) cosine[i] = cosf(tau * i / SPECTRUM);

  float re[SPECTRUM], im[SPECTRUM] = {0};
  for (int i = 0, reversed = 0; i < SPECTRUM; i++) {
    re[reversed] = samples[i] * (1 - cosine[i]);
    for (int bit = SPECTRUM / 2; bit && !((reversed ^= bit) & bit);) bit /= 2;
  }
  for (int half = 1; half < SPECTRUM; half *= 2) {
    for (int k = 0; k < half; k++) {
      int angle = k * SPECTRUM / (2 * half);
      float wr = cosine[angle], wi = cosine[(angle + SPECTRUM / 4) % SPECTRUM];
      for (int a = k, b = k + half; a < SPECTRUM; a += 2 * half, b += 2 * half) {
        float tr = wr * re[b] - wi * im[b], ti = wr * im[b] + wi * re[b];
        re[b] = re[a] - tr, im[b] = im[a] - ti;
        re[a] += tr, im[a] += ti;
      }
    }
  }
  float peak = 0;
  for (int bin = 2; bin < SPECTRUM / 2; bin++) {
    float power = re[bin] * re[bin] + im[bin] * im[bin];
    if (power > peak) peak = power, *frequency = (float)bin * TICKS_PER_SECOND / SPECTRUM;
  }
  return sqrtf(peak) * 2 / SPECTRUM;
}
