package dev.deadheat.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.store.SavedReport;
import dev.deadheat.testing.Shell;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the jobs' scripts as Slurm would start them. */
class SlurmScriptsTest {
  private static final Path SCRIPTS = Shell.HOME.resolve("scripts/slurm");
  private static final String FOLDER = "my résults";

  @TempDir Path directory;

  private Shell.Result shard(int index) {
    return Shell.in(directory)
        .env("SLURM_ARRAY_TASK_ID", String.valueOf(index))
        .run(
            SCRIPTS.resolve("shard.sbatch"),
            List.of(Shell.DEADHEAT, 3, FOLDER, "--runs", 60, "--inputs", "inputs", "--"),
            Shell.HOME.resolve("examples/null_after_check.c"));
  }

  private SavedReport read(String name) {
    return SavedReport.read(directory.resolve(FOLDER).resolve(name));
  }

  @Test
  void aRequeuedShardGoesOnAndTheMergeNamesALostOne() {
    Shell shell = Shell.in(directory);
    shell.write("inputs/first", "text");
    shard(1).expect(66);
    shard(3).expect(66);
    long firstPart = read("shard-1").result().coverage().runs();
    shard(1).expect(66);
    long resumed = read("shard-1").result().coverage().runs();
    long other = read("shard-3").result().coverage().runs();

    Shell.Result merge = shell.run(SCRIPTS.resolve("merge.sbatch"), Shell.DEADHEAT, 3, FOLDER);
    shell.run("rm", "-r", FOLDER + "/shard-1", FOLDER + "/shard-3", "inputs").expect(0);

    assertThat(resumed).isGreaterThan(firstPart);
    assertThat(merge.expect(66).err()).contains("Shard 2 left no report");
    SavedReport merged = read("merged");
    assertThat(merged.result().coverage().runs()).isEqualTo(resumed + other);
    assertThat(merged.result().findings()).hasSize(1);
    Path schedule = merged.schedulePath(merged.result().findings().getFirst().id());
    assertThat(shell.run(Shell.DEADHEAT, "replay", schedule).out()).endsWith("reproduced 1 of 1\n");
  }

  @Test
  void aWrongCountOfShardsIsRefused() {
    assertThat(
            Shell.in(directory).run(SCRIPTS.resolve("submit"), "0", "out", "app").expect(2).err())
        .contains("SHARDS must be", "usage:");
  }
}
