// The two ways in: Modbus RTU for a building's controller, and a text console.
#include <stdlib.h>
#include <string.h>

#include "controller.h"

// The holding registers, which the console knows by name.
static const struct { const char *name; uint16_t *value, low, high; } parameters[] = {
    {"address", &settings.address, 1, 247},
    {"setpoint", &settings.setpoint, 50, 450},
    {"max_current", &settings.max_current, 100, 900},
    {"max_temperature", &settings.max_temperature, 40, 110},
    {"kp", &settings.kp, 0, 5000},
    {"ki", &settings.ki, 0, 5000},
    {"kd", &settings.kd, 0, 100},
    {"ramp", &settings.ramp, 5, 500},
};

enum { READ_HOLDING = 3, READ_INPUT = 4, WRITE_COIL = 5, WRITE_ONE = 6, WRITE_MANY = 16 };
enum { OK, BAD_FUNCTION, BAD_ADDRESS, BAD_VALUE };

static int set_parameter(size_t index, long value) {
  if (index >= COUNT(parameters)) return BAD_ADDRESS;
  if (value < parameters[index].low || value > parameters[index].high) return BAD_VALUE;
  if (*parameters[index].value != value) report("config", "%s: %u -> %ld", parameters[index].name, *parameters[index].value, value);
  *parameters[index].value = value;
  return OK;
}

static int input_register(unsigned index) {
  switch (index) {
    case 0: return pump.state << 8 | pump.fault;
    case 1: return (uint16_t)(int)(pump.pressure * 100);
    case 2: return (uint16_t)(int)(pump.current * 100);
    case 3: return (uint16_t)(int)(pump.supply * 100);
    case 4: return (uint16_t)(int)(pump.temperature * 10);
    case 5: return (uint16_t)(int)(pump.humidity * 10);
    case 6: return (uint16_t)(int)(pump.vibration * 1000);
    case 7: return (uint16_t)(int)(pump.duty * 1000);
    case 8: return pump.run_ticks >> 16;
    case 9: return pump.run_ticks & 0xffff;
    default: return -1;
  }
}

typedef struct { uint8_t data[64]; size_t length; } Frame;

static unsigned word_at(const Frame *frame, size_t offset) { return frame->data[offset] << 8 | frame->data[offset + 1]; }

static void put_word(Frame *frame, unsigned word) {
  frame->data[frame->length++] = word >> 8;
  frame->data[frame->length++] = word;
}

static int modbus_serve(const Frame *request, Frame *reply) {
  unsigned function = request->data[1], first = word_at(request, 2), count = word_at(request, 4);
  int status = OK;
  switch (function) {
    case READ_HOLDING:
    case READ_INPUT:
      if (count == 0 || count > 16) return BAD_VALUE;
      reply->data[reply->length++] = 2 * count;
      for (unsigned i = first; i < first + count; i++) {
        int value = function == READ_INPUT ? input_register(i) : i < COUNT(parameters) ? *parameters[i].value : -1;
        if (value < 0) return BAD_ADDRESS;
        put_word(reply, value);
      }
      return OK;
    case WRITE_COIL:
      if (count != 0 && count != 0xff00) return BAD_VALUE;
      if (first == 0) pump.wanted = count;
      else if (first == 1) pump_reset();
      else return BAD_ADDRESS;
      break;
    case WRITE_ONE:
      status = set_parameter(first, count);
      break;
    case WRITE_MANY:
      if (request->length != 9 + 2 * count || request->data[6] != 2 * count) return BAD_VALUE;
      for (unsigned i = 0; i < count && status == OK; i++) status = set_parameter(first + i, word_at(request, 7 + 2 * i));
      break;
    default:
      return BAD_FUNCTION;
  }
  put_word(reply, first);
  put_word(reply, count);
  return status;
}

// Silence on the line ends a frame.
void modbus_poll(void) {
  static Frame request;
  for (int byte; (byte = uart_read(&bus)) >= 0;)
    if (request.length < sizeof request.data) request.data[request.length++] = byte;
  if (request.length == 0 || ticks == bus.last_rx) return;

  if (request.length < 8 || crc16(request.data, request.length) != 0) {
    report("modbus", "bad frame of %zu bytes, the %uth", request.length, ++pump.bad_frames);
  } else if (request.data[0] == settings.address) {
    Frame reply = {{request.data[0], request.data[1]}, 2};
    int status = modbus_serve(&request, &reply);
    if (status != OK) {
      report("modbus", "function 0x%02x refused with code %d", request.data[1], status);
      reply = (Frame){{request.data[0], request.data[1] | 0x80, status}, 3};
    }
    put_word(&reply, __builtin_bswap16(crc16(reply.data, reply.length)));
    uart_write(&bus, reply.data, reply.length);
    pump.frames++;
  }
  request.length = 0;
}

static void console_set(const char *name, const char *text) {
  size_t index = 0;
  while (index < COUNT(parameters) && strcmp(parameters[index].name, name)) index++;
  char *end;
  long value = strtol(text, &end, 0);
  int status = *end ? BAD_VALUE : set_parameter(index, value);
  if (status == BAD_ADDRESS) report("console", "no setting '%s'", name);
  if (status == BAD_VALUE) report("console", "'%s' is no value for %s", text, name);
}

static void console_run(char *line) {
  char *words[3];
  size_t count = 0;
  for (char *word = strtok(line, " \t"); word && count < COUNT(words); word = strtok(NULL, " \t")) words[count++] = word;
  if (count == 0) return;

  if (!strcmp(words[0], "set") && count == 3) {
    console_set(words[1], words[2]);
  } else if (!strcmp(words[0], "show")) {
    for (size_t i = 0; i < COUNT(parameters); i++)
      report("console", "%-16s %5u (%u to %u)", parameters[i].name, *parameters[i].value, parameters[i].low, parameters[i].high);
  } else if (!strcmp(words[0], "status")) {
    report("console", "%s, fault: %s, ran %u s, used %.3f Wh", state_names[pump.state], fault_names[pump.fault], pump.run_ticks / TICKS_PER_SECOND, pump.energy);
    report("console", "%u frames, %u bad, %u bytes dropped", pump.frames, pump.bad_frames, bus.dropped + console.dropped);
  } else if (!strcmp(words[0], "start") || !strcmp(words[0], "stop")) {
    pump.wanted = !strcmp(words[0], "start");
  } else if (!strcmp(words[0], "reset")) {
    pump_reset();
  } else if (!strcmp(words[0], "save")) {
    settings_save();
  } else if (!strcmp(words[0], "load")) {
    report("console", "%s", settings_load() ? "settings loaded" : "nothing saved");
  } else {
    report("console", "unknown command '%s'", words[0]);
  }
}

void console_poll(void) {
  static char line[48];
  static size_t length;
  for (int byte; (byte = uart_read(&console)) >= 0;) {
    if (byte == '\r' || byte == '\n') {
      line[length] = 0;
      length = 0;
      console_run(line);
      uart_write(&console, "\r\n> ", 4);
    } else if (byte == '\b' && length > 0) {
      length--;
      uart_write(&console, "\b \b", 3);
    } else if (byte >= ' ' && length + 1 < sizeof line) {
      line[length] = byte;
      uart_write(&console, &line[length++], 1);
    }
  }
}
