package dev.deadheat.runner.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Fingerprints;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScratchDiskTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"ext4", "btrfs", "xfs", "jfs"})
  void holdsThatFilesystemAndCanBeMadeFreshAgain(String type) throws IOException {
    ScratchDisk disk = ScratchDisk.create(type, folder);
    assertThat(disk.modules()).contains(type);
    assertThat(Shell.in(folder).run("/sbin/blkid", "--probe", disk.image()).expect(0).out())
        .contains(" TYPE=\"" + type + "\"");
    String fresh = Fingerprints.of(disk.image()).orElseThrow();
    try (RandomAccessFile image = new RandomAccessFile(disk.image().toFile(), "rw")) {
      image.write(new byte[1 << 17]);
      image.seek(image.length() / 3);
      image.writeUTF("left over");
    }
    disk.reset();
    assertThat(Fingerprints.of(disk.image())).contains(fresh);
  }

  @ParameterizedTest
  @ValueSource(strings = {"nofs", "../../bin/true", ""})
  void anUnknownFilesystemIsRefused(String type) {
    assertThatThrownBy(() -> ScratchDisk.create(type, folder))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("needs mkfs." + type);
  }
}
