package dev.deadheat.binary.elf;

import dev.deadheat.binary.elf.DwarfCursor.Unreadable;
import dev.deadheat.binary.elf.ElfFile.Range;
import dev.deadheat.binary.elf.ElfFile.Segment;
import dev.deadheat.binary.elf.UnwindTable.Entry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * Walks the records of {@code .eh_frame}: CIEs, which set encodings, and the FDEs that use them.
 */
final class UnwindParser {
  private static final long EXTENDED_LENGTH = 0xffffffffL;

  /** Enough for the header of {@code .eh_frame_hdr} or of an LSDA. */
  private static final int LONGEST_HEADER = 40;

  private record Cie(boolean hasAugmentation, int codeEncoding, int lsdaEncoding) {}

  private final ElfFile file;
  private final List<Segment> code;
  private final Map<Long, Cie> cies = new HashMap<>();
  private final List<Entry> entries = new ArrayList<>();
  private long fdesLeft = Long.MAX_VALUE;

  /** Damaged FDEs could all name one huge call-site table, and make the work quadratic. */
  private long callSiteBytesLeft;

  UnwindParser(ElfFile file) {
    this.file = file;
    code = file.segments().stream().filter(Segment::isExecutable).toList();
    callSiteBytesLeft = file.segments().stream().mapToLong(Segment::fileSize).sum();
  }

  List<Entry> parse() {
    try {
      DwarfCursor records = locate();
      while (records.remaining() > 0 && fdesLeft > 0) {
        long address = records.address();
        long length = records.unsigned(Integer.BYTES);
        if (length == EXTENDED_LENGTH) {
          length = records.unsigned(Long.BYTES);
        }
        // A length of zero is a terminator, but linkers leave some in the middle of the section.
        readRecord(address, records.take(length));
      }
      return entries;
    } catch (Unreadable e) {
      return entries;
    }
  }

  private DwarfCursor locate() throws Unreadable {
    Optional<Range> section = file.section(".eh_frame");
    if (section.isPresent()) {
      return new DwarfCursor(file, section.get().address(), section.get().size());
    }
    DwarfCursor header =
        new DwarfCursor(file, file.unwindHeader().orElseThrow(Unreadable::new), LONGEST_HEADER);
    if (header.nextByte() != 1) {
      throw new Unreadable();
    }
    int pointerEncoding = header.nextByte();
    int countEncoding = header.nextByte();
    header.take(1);
    long start = header.pointer(pointerEncoding);
    // Nothing gives the section's size here, and other data follows it.
    if (countEncoding != DwarfCursor.OMITTED) {
      fdesLeft = header.number(countEncoding);
    }
    return new DwarfCursor(file, start, Long.MAX_VALUE);
  }

  private void readRecord(long address, DwarfCursor record) {
    try {
      long here = record.address();
      long distanceToCie = record.unsigned(Integer.BYTES);
      if (distanceToCie == 0) {
        cies.put(address, readCie(record));
        return;
      }
      Cie cie = cies.get(here - distanceToCie);
      if (cie != null) {
        readFde(record, cie);
      }
    } catch (Unreadable e) {
      // The record's length was sound, so the next one can still be read.
    }
  }

  private static Cie readCie(DwarfCursor record) throws Unreadable {
    int version = record.nextByte();
    String augmentation = record.string();
    if (version != 1 && version != 3) {
      throw new Unreadable();
    }
    int codeEncoding = DwarfCursor.ABSOLUTE;
    int lsdaEncoding = DwarfCursor.OMITTED;
    if (augmentation.isEmpty()) {
      return new Cie(false, codeEncoding, lsdaEncoding);
    }
    if (!augmentation.startsWith("z")) {
      throw new Unreadable();
    }
    record.leb128(false); // Code alignment.
    record.leb128(true); // Data alignment.
    record.leb128(false); // The return address's register: below 128, so one byte in any version.
    DwarfCursor data = record.take(record.leb128(false));
    for (int index = 1; index < augmentation.length(); index++) {
      switch (augmentation.charAt(index)) {
        case 'R' -> codeEncoding = data.nextByte();
        case 'L' -> lsdaEncoding = data.nextByte();
        case 'P' -> data.number(data.nextByte());
        case 'S' -> {}
        default -> throw new Unreadable();
      }
    }
    return new Cie(true, codeEncoding, lsdaEncoding);
  }

  private void readFde(DwarfCursor record, Cie cie) throws Unreadable {
    long start = record.pointer(cie.codeEncoding());
    long size = record.number(cie.codeEncoding());
    if (size == 0) {
      return;
    }
    fdesLeft--;
    long lsda = 0;
    if (cie.hasAugmentation()) {
      DwarfCursor data = record.take(record.leb128(false));
      if (cie.lsdaEncoding() != DwarfCursor.OMITTED) {
        lsda = data.pointer(cie.lsdaEncoding());
      }
    }
    if (isCode(start, size)) {
      entries.add(new Entry(start, start + size, lsda == 0 ? List.of() : landingPads(lsda, start)));
    }
  }

  private List<Long> landingPads(long lsda, long function) throws Unreadable {
    DwarfCursor header = new DwarfCursor(file, lsda, LONGEST_HEADER);
    int baseEncoding = header.nextByte();
    long base = baseEncoding == DwarfCursor.OMITTED ? function : header.pointer(baseEncoding);
    if (header.nextByte() != DwarfCursor.OMITTED) {
      header.leb128(false); // Where the type table lies.
    }
    int encoding = header.nextByte();
    long length = header.leb128(false);
    if (length < 0 || length > callSiteBytesLeft) {
      throw new Unreadable();
    }
    callSiteBytesLeft -= length;
    DwarfCursor callSites = new DwarfCursor(file, header.address(), length).take(length);
    SortedSet<Long> pads = new TreeSet<>();
    while (callSites.remaining() > 0) {
      callSites.number(encoding); // Start.
      callSites.number(encoding); // Length.
      long offset = callSites.number(encoding);
      callSites.leb128(false); // Action.
      if (offset != 0) {
        if (!isCode(base + offset, 1)) {
          throw new Unreadable();
        }
        pads.add(base + offset);
      }
    }
    return List.copyOf(pads);
  }

  private boolean isCode(long start, long size) {
    for (Segment segment : code) {
      long skipped = start - segment.address();
      if (skipped >= 0 && size > 0 && size <= segment.fileSize() - skipped) {
        return start + size > start;
      }
    }
    return false;
  }
}
