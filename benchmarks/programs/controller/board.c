// The world around the firmware: a pump that sometimes fails, a Modbus master on
// a noisy line, and someone at the console. It is the same on every run.
#include "controller.h"

enum { SECONDS = 180 };

Chip chip;
uint32_t ticks;

static uint32_t replies; // a hash of all that the firmware sent
static float pressure, temperature = 21;

static uint32_t random_below(uint32_t limit) {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return (state >> 8) % limit;
}

static bool during(uint32_t from, uint32_t to) { return ticks >= from * TICKS_PER_SECOND && ticks < to * TICKS_PER_SECOND; }

static void convert(int channel, float volts) {
  chip.adc.result[channel] = volts < 0 ? 0 : volts > 3.28f ? 4095 : volts * (4095 / 3.3f) + random_below(16);
}

static void physics(void) {
  float speed = chip.gpio.out & PIN_RELAY ? (float)chip.pwm.compare / chip.pwm.period : 0;
  float amps = speed * (during(70, 71) ? 12 : 5);
  pressure += ((during(100, 106) ? 0 : 5 * speed * speed) - pressure) / 30;
  temperature += (21 + 9 * amps - temperature) / 4000;
  convert(ADC_PRESSURE, random_below(200) ? 0.3f + pressure / 2 : 3.3f);
  convert(ADC_CURRENT, amps / 4);
  convert(ADC_SUPPLY, during(40, 41) ? 1.8f : 2.4f - amps / 100);
  convert(ADC_VIBRATION, 1.65f + speed * ((int)(ticks % 5) - 2) * (during(150, 153) ? 0.7f : 0.1f));
  chip.gpio.in = ticks % 6000 >= 100 && ticks % 6000 < 120 ? PIN_BUTTON : 0;

  if (chip.i2c.status & I2C_BUSY) {
    uint16_t words[] = {(temperature + 45) * (65535 / 175.0f) + random_below(90), 28000 + random_below(900)};
    for (int i = 0; i < 2; i++) {
      uint8_t bytes[] = {words[i] >> 8, words[i]};
      chip.i2c.data[3 * i] = bytes[0], chip.i2c.data[3 * i + 1] = bytes[1], chip.i2c.data[3 * i + 2] = crc8(bytes, 2);
    }
    chip.i2c.status = random_below(40) ? 0 : I2C_NACK;
  }
}

static void receive(Uart *uart, uint8_t byte) {
  uart->registers->rx = byte;
  uart->registers->status |= UART_RX_READY;
  uart_interrupt(uart);
}

static void transmit(Uart *uart) {
  for (uart_interrupt(uart); !(uart->registers->status & UART_TX_EMPTY); uart_interrupt(uart)) {
    replies = replies * 31 + uart->registers->tx;
    uart->registers->status |= UART_TX_EMPTY;
  }
}

static void master(void) {
  static const struct { uint8_t length, data[13]; } requests[] = {
      {6, {17, 4, 0, 0, 0, 10}},   {6, {17, 3, 0, 0, 0, 8}}, {6, {9, 4, 0, 0, 0, 2}},
      {6, {17, 5, 0, 0, 0xff, 0}}, {6, {17, 6, 0, 1, 1, 44}}, {11, {17, 16, 0, 4, 0, 2, 4, 0, 220, 1, 200}},
      {6, {17, 4, 0, 8, 0, 5}},    {6, {17, 43, 14, 1, 0, 0}},
  };
  size_t choice = random_below(random_below(8) ? 3 : COUNT(requests));
  const uint8_t *data = requests[choice].data;
  for (size_t i = 0; i < requests[choice].length; i++) receive(&bus, data[i] ^ (random_below(400) == 0));
  uint16_t crc = crc16(data, requests[choice].length);
  receive(&bus, crc);
  receive(&bus, crc >> 8);
}

bool board_tick(void) {
  static const char typed[] = "show\nset setpoint 220\nsave\nstatsu\b\bus\nset ramp fast\nstop\nset speed 3\nhelp\nstart\nload\nreset\n";
  physics();
  if (ticks % 20 == 0) master();
  if (ticks % 30 == 0) receive(&console, typed[ticks / 30 % (sizeof typed - 1)]);
  transmit(&bus);
  transmit(&console);
  if (++ticks < SECONDS * TICKS_PER_SECOND) return true;
  report("board", "replies hash to %08x", replies);
  return false;
}
