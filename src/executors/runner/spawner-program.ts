/**
 * The spawner's side of spawner.ts. It uses no module, so the `perl` of a minimal system is enough, and it stays small.
 * It takes the guard's pipe as descriptor 3. Its arguments are the jobs' `oom_score_adj`, which it has itself while it
 * forks, and its own.
 *
 * A request is its length in ten digits, and then fields with NUL between them. No field is ever evaluated.
 */
export const SPAWNER_PROGRAM = String.raw`
$0 = "tickwell-spawner";
my ($job_score, $own_score) = @ARGV;

# System calls have other numbers on each processor. The header of Perl's own file names the processor.
open my $self, "<", "/proc/self/exe" or exit;
sysread $self, my $header, 20;
my ($class, $machine) = unpack "x4 C x13 v", $header;
my %calls = (
  62 => [14, 289, 61, 56, 112, 267, 3, 293, 91, 1, 80, 292, 59],
  183 => [135, 74, 260, 220, 157, 78, 57, 59, 52, 64, 49, 24, 221],
);
my ($SIGPROCMASK, $SIGNALFD, $WAIT4, $CLONE, $SETSID, $READLINKAT, $CLOSE, $PIPE2, $FCHMOD, $WRITE, $CHDIR, $DUP3,
  $EXECVE) = @{ $class == 2 && $calls{$machine} or exit };
my ($SETFD, $SETMASK, $CLOEXEC, $NOHANG, $SIGCHLD) = (2, 2, 0x80000, 1, 17);

# Signals are blocked and not ignored, since a command would inherit that. Perl itself ignores this one.
$SIG{FPE} = "DEFAULT";
my ($all, $none, $exits_only) = map { pack "Q", $_ } ~0, 0, 1 << ($SIGCHLD - 1);
syscall($SIGPROCMASK, $SETMASK, $all, 0, 8) == 0 or exit;
open my $exits, "<&=", syscall($SIGNALFD, -1, $exits_only, 8, $CLOEXEC) or exit;
open my $guard, ">&=", 3 or exit;
fcntl $guard, $SETFD, 1 or exit;
open my $runner, ">&", 1 or exit;
open my $nothing, "<", "/dev/null" or exit;
open my $score, ">", "/proc/self/oom_score_adj";

my ($requests, $replies, %ids) = ("", "");

# Children write their failures to the same socket, and only a short write is sure to stay in one piece.
sub flush { syswrite $runner, $replies if length $replies; $replies = "" }
sub reply { $replies .= "@_\n"; flush() if length($replies) > 2000 }

sub address { unpack "Q", pack "p", $_[0] }

sub prepare {
  my @fields = split /\0/, $_[0], -1;
  my ($id, $taken, undef, $stdin, $shared, $count) = @fields;
  syscall $CLOSE, 0 + $_ for split " ", $taken;
  my $input = length $stdin ? undef : $nothing;
  $input or open $input, "<", $stdin or reply("refused", $id, 0 + $!), return;
  my $pointers = pack "p*", @fields[6 .. $count + 5], undef, @fields[$count + 6 .. $#fields], undef;
  my $argv = address($pointers);
  # The first two will be its pid and its output. The last three keep its input open and its addresses valid.
  [0, 0, $id, $shared, fileno $input, address($fields[2]), address($fields[6]), $argv, $argv + 8 * $count + 8,
    $input, \@fields, \$pointers];
}

# The line for the guard has room for a pid's seven digits.
my ($link, $line, $ends, $write) = ("/proc/self", "+       \n", "\0" x 8);
my ($link_at, $line_at, $ends_at, $none_at) = map { address($_) } $link, $line, $ends, $none;

# Each page that either side touches after a fork costs a fault. So the forks come together, and a child makes only
# system calls, with numbers that are ready. It even has the kernel spell its pid.
sub start {
  @_ or return;
  syswrite $score, $job_score;
  for my $job (@_) {
    # No other child may inherit the writing end, or the pipe would seem to be in use after its own command has ended.
    syscall($PIPE2, $ends_at, $CLOEXEC) == 0 or $job->[0] = -$!, next;
    ($job->[1], $write) = unpack "l2", $ends;
    # Both the runner and another user's command open the pipe again. Only those who hold it can reach it.
    syscall $FCHMOD, $write, 0666 if $job->[3];
    if ($job->[0] = syscall $CLONE, $SIGCHLD, 0, 0, 0, 0) {
      $job->[0] = -$!, syscall $CLOSE, $job->[1] if $job->[0] < 0;
      syscall $CLOSE, $write;
      next;
    }
    syscall($SETSID) > 0
      && syscall($READLINKAT, 0, $link_at, $line_at + 1, 7) > 0
      && syscall($WRITE, 3, $line_at, 9) > 0
      && syscall($CHDIR, $job->[5]) == 0
      && syscall($DUP3, $job->[4], 0, 0) == 0
      && syscall($DUP3, $write, 1, 0) == 1
      && syscall($DUP3, 1, 2, 0) == 2
      && syscall($SIGPROCMASK, $SETMASK, $none_at, 0, 8) == 0
      && syscall($EXECVE, $job->[6], $job->[7], $job->[8]);
    syswrite $runner, "broken $job->[2] " . (0 + $!) . "\n";
    exit 127;
  }
  syswrite $score, $own_score;
  for my $job (@_) {
    my ($pid, $read, $id) = @$job;
    reply("refused", $id, -$pid), next if $pid < 0;
    $ids{$pid} = $id;
    reply "started", $id, $pid, $read;
  }
}

sub reap {
  my ($status, $usage) = ("\0" x 4, "\0" x 144);
  while ((my $pid = syscall $WAIT4, -1, $status, $NOHANG, $usage) > 0) {
    my ($user_s, $user_us, $system_s, $system_us, $peak_kib) = unpack "q5", $usage;
    reply "ended", delete $ids{$pid}, unpack("l", $status), ($user_s + $system_s) * 1000000 + $user_us + $system_us, $peak_kib;
  }
}

pipe my $sample, my $unused;
reply "ready", 0, fileno $sample;
vec(my $watched, 0, 1) = 1;
vec($watched, fileno $exits, 1) = 1;
while (1) {
  flush();
  select(my $readable = $watched, undef, undef, undef) > 0 or next;
  sysread $exits, my $signal, 128 if vec $readable, fileno $exits, 1;
  last if vec($readable, 0, 1) && !sysread STDIN, $requests, 65536, length $requests;
  my @jobs;
  while (length($requests) >= 10 && length($requests) >= 10 + (my $size = substr $requests, 0, 10)) {
    push @jobs, prepare(substr substr($requests, 0, 10 + $size, ""), 10);
    start(splice @jobs) if @jobs == 16;
  }
  start(splice @jobs);
  reap();
}
# The runner is dead, and the guard may be too.
kill "KILL", map { -$_, $_ } keys %ids;
`;
