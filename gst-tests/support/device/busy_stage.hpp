#pragma once

namespace cudachunk::test {

/// Registers "testbusy", a stage whose kernel changes nothing and lasts `duration` ns. With
/// `fault-at=N`, the kernel of chunk N faults.
void register_busy_stage();

}  // namespace cudachunk::test
