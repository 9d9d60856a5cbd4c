// Five flex sensors and an MPU-6050, for handsay. docs/gloves.md has the parts and the wiring.
//
// At 115200 baud it prints 100 lines a second, and their header once a second:
//   millis,thumb,index,middle,ring,little,acc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z*CRC
// Flex is in ADC counts, acceleration in g and rotation in degrees a second. Without the MPU its values are nan.

#include <Wire.h>

#if defined(ESP32)
const uint8_t FLEX_PINS[] = {36, 39, 34, 35, 32};  // all on ADC1, because the radio takes ADC2
#else
const uint8_t FLEX_PINS[] = {A0, A1, A2, A3, A6};  // A4 and A5 are the I2C bus, so this needs a Nano's A6
#endif

const uint32_t PERIOD_US = 10000;
const uint8_t FRAMES_PER_HEADER = 100;

const uint8_t MPU = 0x68;
const uint8_t MPU_FILTER = 0x1A, MPU_READINGS = 0x3B, MPU_POWER = 0x6B;
const int32_t COUNTS_PER_G = 4096, COUNTS_PER_10_DPS = 164;

uint16_t crc;
uint32_t dueUs;
uint8_t frame;
bool mpuAwake;

void put(char letter) {
  Serial.write(letter);
  crc ^= uint16_t(uint8_t(letter)) << 8;  // CRC-16/XMODEM
  for (uint8_t bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? crc << 1 ^ 0x1021 : crc << 1;
}

void putText(const char *text) {
  while (*text) put(*text++);
}

// Printing a float would take an AVR half a millisecond.
void putDigits(uint32_t number, uint8_t decimals) {
  char digits[10];
  uint8_t count = 0;
  do {
    digits[count++] = '0' + number % 10;
    number /= 10;
  } while (number || count <= decimals);
  while (count--) {
    put(digits[count]);
    if (decimals && count == decimals) put('.');
  }
}

void putValue(int16_t value, uint8_t decimals) {
  putText(value < 0 ? ",-" : ",");
  putDigits(abs(value), decimals);
}

void endLine() {
  Serial.write('*');
  for (int8_t shift = 12; shift >= 0; shift -= 4) Serial.write("0123456789ABCDEF"[crc >> shift & 15]);
  Serial.write('\n');
  crc = 0;
}

bool writeMpu(uint8_t first, const uint8_t *bytes, uint8_t count) {
  Wire.beginTransmission(MPU);
  Wire.write(first);
  Wire.write(bytes, count);
  return Wire.endTransmission() == 0;
}

bool wakeMpu() {
  const uint8_t gyroClock[] = {0x01};
  const uint8_t settings[] = {3, 3 << 3, 2 << 3};  // a 42 Hz filter, 2000 degrees a second, 8 g
  return writeMpu(MPU_POWER, gyroClock, 1) && writeMpu(MPU_FILTER, settings, 3);
}

// False if it is missing, or reads all zeros as it does after a dip in its power.
bool readMpu(int16_t *counts) {
  if (!writeMpu(MPU_READINGS, nullptr, 0) || Wire.requestFrom(MPU, uint8_t(14)) != 14) return false;
  bool any = false;
  for (uint8_t n = 0; n < 7; n++) {
    uint16_t high = Wire.read();
    counts[n] = high << 8 | Wire.read();
    any |= counts[n] != 0;
  }
  return any;
}

void setup() {
  Serial.begin(115200);
  Wire.begin();
  Wire.setClock(400000);
#if defined(ESP32)
  analogReadResolution(12);
  Wire.setTimeOut(3);
#else
  Wire.setWireTimeout(3000, true);  // or a loose wire would hang the board
#endif
  dueUs = micros();
}

void loop() {
  int32_t lateUs = micros() - dueUs;
  if (lateUs < 0) return;
  dueUs += lateUs > int32_t(2 * PERIOD_US) ? lateUs + PERIOD_US : PERIOD_US;

  if (frame == 0) {
    putText("millis,thumb,index,middle,ring,little,acc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z");
    endLine();
  }
  frame = (frame + 1) % FRAMES_PER_HEADER;

  putDigits(millis(), 0);
  for (uint8_t pin : FLEX_PINS) putValue(analogRead(pin), 0);
  int16_t counts[7];
  if (mpuAwake && readMpu(counts)) {
    for (uint8_t n = 0; n < 3; n++) putValue(counts[n] * int32_t(1000) / COUNTS_PER_G, 3);
    for (uint8_t n = 4; n < 7; n++) putValue(counts[n] * int32_t(100) / COUNTS_PER_10_DPS, 1);
  } else {
    putText(",nan,nan,nan,nan,nan,nan");
    mpuAwake = wakeMpu();
  }
  endLine();
}
