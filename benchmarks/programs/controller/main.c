// The pump's state machine, and the loop that runs each task at its rate.
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "controller.h"

Pump pump;
const char *const state_names[] = {"idle", "priming", "running", "stopping", "fault", "locked"};
const char *const fault_names[] = {"none", "dry run", "overcurrent", "overheat", "brownout", "bearing", "sensor"};

static Median pressure_spikes;
static Biquad pressure_filter, current_filter;
static Kalman supply_filter = {24, 1, 0.002f, 0.05f}, temperature_filter = {20, 10, 0.05f, 0.3f};
static Pid pid;

void report(const char *topic, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  printf("[%4u.%02u] %-8s", ticks / TICKS_PER_SECOND, ticks % TICKS_PER_SECOND, topic);
  vprintf(format, arguments);
  putchar('\n');
  va_end(arguments);
}

static void enter(State state) {
  report("pump", "%s -> %s", state_names[pump.state], state_names[state]);
  pump.state = state;
  pump.since = ticks;
  pin_set(PIN_RELAY, state == PRIMING || state == RUNNING || state == STOPPING);
  pin_set(PIN_ALARM, state == FAULT || state == LOCKED);
}

void pump_reset(void) {
  pump.retries = 0;
  pump.fault = NO_FAULT;
  if (pump.state == FAULT || pump.state == LOCKED) enter(IDLE);
}

static void sample(void) {
  pump.pressure = biquad_step(&pressure_filter, median_step(&pressure_spikes, (adc_volts(ADC_PRESSURE) - 0.3f) * 2));
  pump.current = biquad_step(&current_filter, adc_volts(ADC_CURRENT) * 4);
  pump.supply = kalman_step(&supply_filter, adc_volts(ADC_SUPPLY) * 10);
  pump.energy += pump.current * pump.supply / (3600 * TICKS_PER_SECOND);

  static float shaking[SPECTRUM];
  shaking[ticks % SPECTRUM] = adc_volts(ADC_VIBRATION) - 1.65f;
  if (ticks % SPECTRUM == SPECTRUM - 1) pump.vibration = spectrum_peak(shaking, &pump.vibration_hz);
}

static void read_climate(void) {
  float celsius;
  if (!thermometer_read(&celsius, &pump.humidity)) {
    pump.sensor_errors++;
    return;
  }
  pump.sensor_errors = 0;
  pump.temperature = kalman_step(&temperature_filter, celsius);
}

static Fault diagnose(uint32_t seconds) {
  if (pump.current * 100 > settings.max_current) return OVERCURRENT;
  if (pump.temperature > settings.max_temperature) return OVERHEAT;
  if (pump.supply < 20) return BROWNOUT;
  if (pump.vibration > 0.6f) return BEARING;
  if (pump.sensor_errors > 4) return SENSOR;
  if (pump.state != STOPPING && seconds >= 3 && pump.pressure < 0.3f) return DRY_RUN;
  return NO_FAULT;
}

static void control(void) {
  uint32_t seconds = (ticks - pump.since) / TICKS_PER_SECOND;
  float step = settings.ramp / (100.0f * TICKS_PER_SECOND), target = settings.setpoint / 100.0f;
  if (button_pressed()) pump.wanted = !pump.wanted;
  if (chip.gpio.out & PIN_RELAY && (pump.fault = diagnose(seconds))) {
    report("fault", "%s at %.2f bar, %.2f A, %.1f V", fault_names[pump.fault], pump.pressure, pump.current, pump.supply);
    pump.duty = 0;
    enter(++pump.retries > 2 ? LOCKED : FAULT);
    seconds = 0;
  }
  switch (pump.state) {
    case IDLE:
      if (pump.wanted) enter(PRIMING);
      break;
    case PRIMING:
      pump.duty = fminf(pump.duty + step, 1);
      pid = (Pid){.integral = pump.duty};
      if (!pump.wanted) enter(STOPPING);
      else if (pump.pressure > 0.7f * target) enter(RUNNING);
      break;
    case RUNNING:
      pump.duty = pid_step(&pid, target - pump.pressure);
      pump.run_ticks++;
      if (seconds >= 30) pump.retries = 0;
      if (!pump.wanted) enter(STOPPING);
      break;
    case STOPPING:
      if ((pump.duty = fmaxf(pump.duty - step, 0)) == 0) enter(IDLE);
      break;
    case FAULT:
      if (seconds >= 1u << pump.retries) enter(IDLE);
      break;
    case LOCKED:
      break;
  }
  pwm_set(pump.duty);
}

static void blink(void) { pin_set(PIN_LED, pump.state == RUNNING || (pump.fault && !(chip.gpio.out & PIN_LED))); }

static void telemetry(void) {
  float gamma = logf(fmaxf(pump.humidity, 1) / 100) + 17.62f * pump.temperature / (243.12f + pump.temperature);
  report("data", "%5.2f bar %5.2f A %3.0f%% %5.1f C (dew %.1f) %.2f g at %.0f Hz", pump.pressure, pump.current, 100 * pump.duty,
         pump.temperature, 243.12f * gamma / (17.62f - gamma), pump.vibration, pump.vibration_hz);
}

static struct { void (*run)(void); uint32_t period, due; } tasks[] = {
    {sample, 1, 0},        {control, 1, 0}, {modbus_poll, 1, 0}, {console_poll, 5, 0},
    {read_climate, 25, 0}, {blink, 20, 0},  {telemetry, 200, 0},
};

int main(void) {
  drivers_init();
  report("boot", "%s settings, Modbus address %u", settings_load() ? "stored" : "default", settings.address);
  biquad_low_pass(&pressure_filter, 8, 0.707f);
  biquad_low_pass(&current_filter, 4, 0.707f);
  while (board_tick()) {
    for (size_t i = 0; i < COUNT(tasks); i++) {
      if ((int32_t)(ticks - tasks[i].due) < 0) continue;
      tasks[i].due += tasks[i].period;
      tasks[i].run();
    }
  }
  return pump.run_ticks == 0;
}
