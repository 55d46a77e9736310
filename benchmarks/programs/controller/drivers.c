// Drivers: all that touches a register.
#include "controller.h"

Uart bus, console;
Settings settings = {.address = 17, .setpoint = 250, .max_current = 600, .max_temperature = 75, .kp = 200, .ki = 400, .kd = 2, .ramp = 40};

static bool ring_put(Ring *ring, uint8_t byte) {
  if ((uint8_t)(ring->head + 1) == ring->tail) return false;
  ring->data[ring->head++] = byte;
  return true;
}

static int ring_get(Ring *ring) { return ring->head == ring->tail ? -1 : ring->data[ring->tail++]; }

static void uart_init(Uart *uart, UartRegisters *registers, uint32_t baud) {
  *uart = (Uart){.registers = registers};
  registers->control = 0;
  registers->divisor = (48000000 + 8 * baud) / (16 * baud);
  registers->status = UART_TX_EMPTY;
  registers->control = UART_RX_READY | UART_TX_EMPTY;
}

void drivers_init(void) {
  uart_init(&bus, &chip.uart[0], 19200);
  uart_init(&console, &chip.uart[1], 115200);
  for (int channel = 0; channel < ADC_CHANNELS; channel++) chip.adc.sequence |= channel << 4 * channel;
  chip.adc.control |= 1;
  chip.pwm.period = PWM_PERIOD;
  chip.pwm.compare = 0;
  chip.pwm.control |= 1;
  chip.gpio.direction |= PIN_RELAY | PIN_ALARM | PIN_LED;
}

void uart_interrupt(Uart *uart) {
  UartRegisters *registers = uart->registers;
  if (registers->status & UART_OVERRUN) {
    uart->dropped++;
    registers->status &= ~UART_OVERRUN;
  }
  if (registers->status & UART_RX_READY) {
    if (!ring_put(&uart->rx, registers->rx)) uart->dropped++;
    uart->last_rx = ticks;
    registers->status &= ~UART_RX_READY;
  }
  int byte;
  if (registers->status & UART_TX_EMPTY && (byte = ring_get(&uart->tx)) >= 0) {
    registers->tx = byte;
    registers->status &= ~UART_TX_EMPTY;
  }
}

int uart_read(Uart *uart) { return ring_get(&uart->rx); }

void uart_write(Uart *uart, const void *data, size_t length) {
  for (const uint8_t *byte = data; length--; byte++)
    if (!ring_put(&uart->tx, *byte)) uart->dropped++;
}

float adc_volts(int channel) { return (chip.adc.result[channel] & 0xfff) * (3.3f / 4095); }

void pwm_set(float duty) { chip.pwm.compare = duty <= 0 ? 0 : duty >= 1 ? PWM_PERIOD : duty * PWM_PERIOD; }

void pin_set(uint32_t pin, bool high) { chip.gpio.out = high ? chip.gpio.out | pin : chip.gpio.out & ~pin; }

// True once for each press, when the contact has settled.
bool button_pressed(void) {
  static uint8_t history;
  history = history << 1 | !!(chip.gpio.in & PIN_BUTTON);
  return (history & 0x1f) == 0x0f;
}

// Takes the result of the last transfer, and starts the next.
bool thermometer_read(float *celsius, float *humidity) {
  if (chip.i2c.status & I2C_BUSY) return false;
  uint8_t reply[6];
  for (size_t i = 0; i < sizeof reply; i++) reply[i] = chip.i2c.data[i];
  bool good = !(chip.i2c.status & I2C_NACK) && crc8(reply, 2) == reply[2] && crc8(reply + 3, 2) == reply[5];
  chip.i2c.address = THERMOMETER << 1 | 1;
  chip.i2c.length = sizeof reply;
  chip.i2c.status = I2C_BUSY;
  if (good) {
    *celsius = -45 + 175.0f * (reply[0] << 8 | reply[1]) / 65535;
    *humidity = 100.0f * (reply[3] << 8 | reply[4]) / 65535;
  }
  return good;
}

// Settings are appended to flash, so that a power cut loses at most the newest.
typedef struct { uint16_t serial; Settings settings; uint8_t reserved[12]; uint16_t crc; } Record;
enum { SLOTS = sizeof chip.flash / sizeof(Record) };
static uint16_t serial;

bool settings_load(void) {
  serial = 0;
  for (size_t slot = 0; slot < SLOTS; slot++) {
    Record record;
    for (size_t i = 0; i < sizeof record; i++) ((uint8_t *)&record)[i] = chip.flash[slot * sizeof record + i];
    if (record.crc == crc16((uint8_t *)&record, offsetof(Record, crc)) && record.serial > serial) {
      serial = record.serial;
      settings = record.settings;
    }
  }
  return serial != 0;
}

void settings_save(void) {
  size_t offset = serial % SLOTS * sizeof(Record);
  Record record = {.serial = ++serial, .settings = settings};
  record.crc = crc16((uint8_t *)&record, offsetof(Record, crc));
  if (offset % FLASH_PAGE == 0)
    for (size_t i = 0; i < FLASH_PAGE; i++) chip.flash[offset + i] = 0xff;
  for (size_t i = 0; i < sizeof record; i++) chip.flash[offset + i] &= ((uint8_t *)&record)[i];
  report("flash", "record %u at 0x%03zx", serial, offset);
}

uint8_t crc8(const uint8_t *data, size_t length) {
  uint8_t crc = 0xff;
  while (length--) {
    crc ^= *data++;
    for (int bit = 0; bit < 8; bit++) crc = crc & 0x80 ? crc << 1 ^ 0x31 : crc << 1;
  }
  return crc;
}

uint16_t crc16(const uint8_t *data, size_t length) {
  uint16_t crc = 0xffff;
  while (length--) {
    crc ^= *data++;
    for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ 0xa001 : crc >> 1;
  }
  return crc;
}
