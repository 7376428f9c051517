package dev.deadheat.binary.elf;

import dev.deadheat.binary.elf.DwarfCursor.Unreadable;

/** A common information entry of {@code .eh_frame}: what the FDEs of many functions share. */
record Cie(
    long codeFactor, long dataFactor, boolean hasAugmentation, int codeEncoding, int lsdaEncoding) {
  /** Begins behind the entry's id, and leaves the cursor at its instructions. */
  static Cie read(DwarfCursor record) throws Unreadable {
    int version = record.nextByte();
    String augmentation = record.string();
    boolean hasAugmentation = augmentation.startsWith("z");
    if ((version != 1 && version != 3) || (!hasAugmentation && !augmentation.isEmpty())) {
      throw new Unreadable();
    }
    long codeFactor = record.leb128(false);
    long dataFactor = record.leb128(true);
    record.leb128(false); // The return address's register: below 128, so one byte in any version.
    DwarfCursor data = hasAugmentation ? record.block() : record;
    int codeEncoding = DwarfCursor.ABSOLUTE;
    int lsdaEncoding = DwarfCursor.OMITTED;
    for (int index = 1; index < augmentation.length(); index++) {
      switch (augmentation.charAt(index)) {
        case 'R' -> codeEncoding = data.nextByte();
        case 'L' -> lsdaEncoding = data.nextByte();
        case 'P' -> data.number(data.nextByte());
        case 'S' -> {}
        default -> throw new Unreadable();
      }
    }
    return new Cie(codeFactor, dataFactor, hasAugmentation, codeEncoding, lsdaEncoding);
  }
}
