// Firmware for a circulation pump that holds a water loop at a set pressure.
// It samples and filters its sensors, runs a state machine and a PID loop,
// serves Modbus RTU and a text console, and keeps its settings in flash.
// board.c stands in for the chip, the pump and the people who talk to it.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

// Registers, as a vendor's header would declare them.

enum { UART_RX_READY = 1, UART_TX_EMPTY = 2, UART_OVERRUN = 4, I2C_BUSY = 1, I2C_NACK = 2 };
enum { ADC_PRESSURE, ADC_CURRENT, ADC_SUPPLY, ADC_VIBRATION, ADC_CHANNELS };
enum { PIN_RELAY = 1, PIN_ALARM = 2, PIN_LED = 4, PIN_BUTTON = 8 };
enum { FLASH_PAGE = 256, TICKS_PER_SECOND = 100, PWM_PERIOD = 1000, THERMOMETER = 0x44 };

typedef struct { volatile uint32_t control, divisor, status, rx, tx; } UartRegisters;
typedef struct {
  UartRegisters uart[2];
  struct { volatile uint32_t control, sequence, result[ADC_CHANNELS]; } adc;
  struct { volatile uint32_t control, period, compare; } pwm;
  struct { volatile uint32_t status, address, length; volatile uint8_t data[8]; } i2c;
  struct { volatile uint32_t direction, in, out; } gpio;
  volatile uint8_t flash[2 * FLASH_PAGE];
} Chip;

extern Chip chip;
extern uint32_t ticks;
bool board_tick(void); // false when the run is over

// drivers.c

typedef struct { uint8_t data[256], head, tail; } Ring;
typedef struct { UartRegisters *registers; Ring rx, tx; uint32_t last_rx, dropped; } Uart;
typedef struct { uint16_t address, setpoint, max_current, max_temperature, kp, ki, kd, ramp; } Settings;

extern Uart bus, console;
extern Settings settings;
void drivers_init(void);
void uart_interrupt(Uart *uart);
int uart_read(Uart *uart);
void uart_write(Uart *uart, const void *data, size_t length);
float adc_volts(int channel);
void pwm_set(float duty);
void pin_set(uint32_t pin, bool high);
bool button_pressed(void);
bool thermometer_read(float *celsius, float *humidity);
bool settings_load(void);
void settings_save(void);
uint8_t crc8(const uint8_t *data, size_t length);
uint16_t crc16(const uint8_t *data, size_t length);

// filters.c

typedef struct { float b0, b1, b2, a1, a2, z1, z2; } Biquad;
typedef struct { float window[5]; unsigned next; } Median;
typedef struct { float estimate, variance, drift, noise; } Kalman;
typedef struct { float integral, previous; } Pid;
enum { SPECTRUM = 64 };

void biquad_low_pass(Biquad *f, float cutoff, float q);
float biquad_step(Biquad *f, float x);
float median_step(Median *f, float x);
float kalman_step(Kalman *f, float x);
float pid_step(Pid *pid, float error);
float spectrum_peak(const float samples[SPECTRUM], float *frequency);

// main.c

typedef enum { IDLE, PRIMING, RUNNING, STOPPING, FAULT, LOCKED } State;
typedef enum { NO_FAULT, DRY_RUN, OVERCURRENT, OVERHEAT, BROWNOUT, BEARING, SENSOR } Fault;
typedef struct {
  State state;
  Fault fault;
  bool wanted;
  uint32_t since, retries, run_ticks, frames, bad_frames, sensor_errors;
  float pressure, current, supply, temperature, humidity, vibration, vibration_hz, duty, energy;
} Pump;

extern Pump pump;
extern const char *const state_names[], *const fault_names[];
void pump_reset(void);
void report(const char *topic, const char *format, ...) __attribute__((format(printf, 2, 3)));

// protocols.c

void modbus_poll(void);
void console_poll(void);
