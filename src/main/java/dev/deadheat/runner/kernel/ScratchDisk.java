package dev.deadheat.runner.kernel;

import dev.deadheat.model.BadInputException;
import dev.deadheat.os.Subprocess;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A fresh filesystem in a sparse raw image.
 *
 * @param fresh the blocks that mkfs wrote, by offset
 */
public record ScratchDisk(Path image, Recipe recipe, Map<Long, byte[]> fresh) {
  private static final int BLOCK = 4096;

  /**
   * The size is near the least that mkfs takes. The options keep it from asking, and from leaving
   * work to the guest.
   */
  record Recipe(String debianPackage, long megabytes, String options, List<String> modules) {}

  /**
   * Makes it in the folder.
   *
   * @throws BadInputException if the filesystem's mkfs is missing or fails
   */
  public static ScratchDisk create(String filesystem, Path folder) throws IOException {
    Recipe recipe = recipeFor(filesystem);
    String mkfs = "mkfs." + filesystem;
    Path tool =
        HostCommands.find(mkfs)
            .orElseThrow(
                () ->
                    new BadInputException(
                        "--disk %s needs %s, which is missing. Install %s, or check the name."
                            .formatted(filesystem, mkfs, recipe.debianPackage())));
    Path image = folder.resolve("disk.img").toAbsolutePath();
    ScratchDisk disk = new ScratchDisk(image, recipe, new TreeMap<>());
    disk.reset();
    Stream<String> options =
        Stream.of(recipe.options().split(" ", -1)).filter(option -> !option.isEmpty());
    Subprocess result =
        HostCommands.run(
            tool.toString(), Stream.concat(options, Stream.of(image.toString())).toList());
    if (result.status() != 0) {
      throw new BadInputException(
          "%s could not make the scratch disk. Mend what it says, or name another filesystem.\n%s"
              .formatted(mkfs, result.lastWords()));
    }
    disk.remember();
    return disk;
  }

  /** Those that mounting it needs, unless they are built in. */
  public List<String> modules() {
    return Stream.concat(Stream.of("virtio_pci", "virtio_blk"), recipe.modules().stream()).toList();
  }

  /**
   * Puts the image back as mkfs left it. QEMU may have it open, but no guest may have it mounted.
   */
  public void reset() throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
      file.setLength(0);
      file.setLength(recipe.megabytes() << 20);
      for (Map.Entry<Long, byte[]> block : fresh.entrySet()) {
        file.seek(block.getKey());
        file.write(block.getValue());
      }
    }
  }

  private void remember() throws IOException {
    byte[] zeros = new byte[BLOCK];
    byte[] block = new byte[BLOCK];
    try (InputStream in = new BufferedInputStream(Files.newInputStream(image), 1 << 20)) {
      for (long offset = 0; in.readNBytes(block, 0, BLOCK) == BLOCK; offset += BLOCK) {
        if (!Arrays.equals(block, zeros)) {
          fresh.put(offset, block.clone());
        }
      }
    }
  }

  private static Recipe recipeFor(String type) {
    List<String> own = List.of(type);
    return switch (type) {
      case "ext2", "ext3", "ext4" ->
          new Recipe("e2fsprogs", 64, "-q -F -E lazy_itable_init=0 -b 4096", List.of("ext4", type));
      case "btrfs" -> new Recipe("btrfs-progs", 256, "-q -f", own);
      case "xfs" -> new Recipe("xfsprogs", 300, "-q -f", own);
      case "jfs" -> new Recipe("jfsutils", 64, "-q", own);
      case "reiserfs" -> new Recipe("reiserfsprogs", 64, "-q -f -f -s 513", own);
      case "f2fs" -> new Recipe("f2fs-tools", 256, "-q -f", own);
      case "vfat", "msdos" -> new Recipe("dosfstools", 256, "", withCharsets(type));
      case "exfat" -> new Recipe("exfatprogs", 256, "", withCharsets(type));
      case "udf" -> new Recipe("udftools", 256, "-b 512", withCharsets(type));
      default -> new Recipe("the package that has it", 256, "", own);
    };
  }

  /** The guest has no modprobe for the kernel to ask. */
  private static List<String> withCharsets(String type) {
    return List.of(type, "nls_cp437", "nls_ascii", "nls_iso8859_1", "nls_utf8");
  }
}
