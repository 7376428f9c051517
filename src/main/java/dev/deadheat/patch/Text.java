package dev.deadheat.patch;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A module's executable bytes. Offsets count from their start. */
final class Text {
  private final long start;
  private final byte[] bytes;
  private final ByteArrayCodeReader reader;
  private final Decoder decoder;

  Text(long start, byte[] bytes) {
    this.start = start;
    this.bytes = bytes;
    reader = new ByteArrayCodeReader(bytes);
    decoder = new Decoder(64, reader);
  }

  long start() {
    return start;
  }

  byte[] bytes() {
    return bytes;
  }

  /** -1 for an address outside. */
  int offsetOf(long address) {
    return address >= start && address - start < bytes.length ? (int) (address - start) : -1;
  }

  /** Shows each instruction that begins in the stretch. The object is reused. */
  void forEach(int from, int to, Consumer<Instruction> visitor) {
    Instruction instruction = new Instruction();
    reader.setPosition(from);
    decoder.setIP(start + from);
    while (reader.getPosition() < to) {
      decoder.decode(instruction);
      visitor.accept(instruction);
    }
  }

  List<Instruction> between(int from, int to) {
    List<Instruction> instructions = new ArrayList<>();
    forEach(from, to, instruction -> instructions.add(instruction.copy()));
    return instructions;
  }

  /** Of the instruction that is being shown. */
  int displacementOffset(Instruction instruction) {
    return decoder.getConstantOffsets(instruction).displacementOffset;
  }
}
