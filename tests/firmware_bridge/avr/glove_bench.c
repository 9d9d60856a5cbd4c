// Runs a sketch on simavr's ATmega328P, wearing a simulated glove. What it prints goes to standard output.
//
// Usage: glove_bench FIRMWARE.elf <FRAMES
// FRAMES has 100 lines a second: five voltages in mV, acceleration in g, rotation in degrees a second, and whether the
// MPU-6050 has power. It ends when they do.

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "avr_adc.h"
#include "avr_twi.h"
#include "avr_uart.h"
#include "sim_avr.h"
#include "sim_elf.h"

enum { HZ = 16000000, MPU = 0x68, POWER = 0x6B, ASLEEP = 0x40, READINGS = 0x3B };
static const int FLEX_INPUTS[] = {0, 1, 2, 3, 6};

static uint8_t registers[128], pointer, is_addressed, awaits_pointer;
static int has_power, port;

static void print(avr_irq_t *irq, uint32_t value, void *unused) {
  char byte = value;
  if (write(port, &byte, 1) != 1) _exit(1);
}

static void serve_mpu(avr_irq_t *irq, uint32_t value, void *reply) {
  avr_twi_msg_irq_t event = {.u.v = value};
  uint8_t kind = event.u.twi.msg, address = event.u.twi.addr;
  if (kind & TWI_COND_STOP) is_addressed = 0;
  if (kind & TWI_COND_START) is_addressed = has_power && address >> 1 == MPU, awaits_pointer = 1;
  if (!is_addressed) return;
  if (kind & TWI_COND_WRITE) {
    if (awaits_pointer) pointer = event.u.twi.data, awaits_pointer = 0;
    else registers[pointer++ & 127] = event.u.twi.data;
  }
  if (kind & (TWI_COND_START | TWI_COND_WRITE)) avr_raise_irq(reply, avr_twi_irq_msg(TWI_COND_ACK, address, 1));
  if (kind & TWI_COND_READ) avr_raise_irq(reply, avr_twi_irq_msg(TWI_COND_READ, address, registers[pointer++ & 127]));
}

static int wear_next_frame(avr_t *avr) {
  float felt[11];
  for (int n = 0; n < 11; n++)
    if (scanf("%f", felt + n) != 1) return 0;
  if (scanf("%d", &has_power) != 1) return 0;
  for (int n = 0; n < 5; n++) avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, FLEX_INPUTS[n]), felt[n]);
  if (!has_power) memset(registers, 0, sizeof registers), registers[POWER] = ASLEEP;
  if (registers[POWER] & ASLEEP) return 1;
  for (int n = 0; n < 6; n++) {
    float per_unit = n < 3 ? 16384 >> (registers[0x1C] >> 3 & 3) : 131.0 / (1 << (registers[0x1B] >> 3 & 3));
    int16_t counts = felt[5 + n] * per_unit;
    uint8_t *place = registers + READINGS + 2 * (n + (n >= 3));
    place[0] = counts >> 8, place[1] = counts;
  }
  return 1;
}

int main(int count, char **words) {
  port = dup(1);
  dup2(2, 1);  // simavr has things of its own to say
  elf_firmware_t firmware = {0};
  if (count != 2 || elf_read_firmware(words[1], &firmware)) return 2;
  avr_t *avr = avr_make_mcu_by_name("atmega328p");
  avr_init(avr);
  avr_load_firmware(avr, &firmware);
  avr->frequency = HZ, avr->vcc = avr->avcc = avr->aref = 5000;
  registers[POWER] = ASLEEP;

  uint32_t no_echo = 0;
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_echo);
  avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), print, NULL);
  avr_irq_t *bus = avr_io_getirq(avr, AVR_IOCTL_TWI_GETIRQ(0), 0);
  avr_irq_register_notify(bus + TWI_IRQ_OUTPUT, serve_mpu, bus + TWI_IRQ_INPUT);

  for (avr_cycle_count_t until = HZ / 100; wear_next_frame(avr); until += HZ / 100)
    while (avr->cycle < until)
      if (avr_run(avr) >= cpu_Done) return 3;
  return 0;
}
