/**
 * The spawner's side of spawner.ts. It uses no module, so the `perl` of a minimal system is enough, and it stays small.
 * It takes the line for `oom_score_adj` as its argument, and the guard's pipe as descriptor 3.
 *
 * A request is its length in four bytes, and then fields with NUL between them. No field is ever evaluated.
 */
export const SPAWNER_PROGRAM = String.raw`
$0 = "tickwell-spawner";
my ($oom_score) = @ARGV;

# System calls have other numbers on each processor. The header of Perl's own file names the processor.
open my $self, "<", "/proc/self/exe" or exit;
sysread $self, my $header, 20;
my ($class, $machine) = unpack "x4 C x13 v", $header;
my %calls = (62 => [14, 289, 61, 56, 112, 257, 1, 80, 292, 59], 183 => [135, 74, 260, 220, 157, 56, 64, 49, 24, 221]);
my ($SIGPROCMASK, $SIGNALFD, $WAIT4, $CLONE, $SETSID, $OPENAT, $WRITE, $CHDIR, $DUP3, $EXECVE)
  = @{ $class == 2 && $calls{$machine} or exit };
my ($SETFD, $SETMASK, $WRONLY, $CLOEXEC, $NOHANG, $SIGCHLD, $OOM_PATH) = (2, 2, 1, 0x80000, 1, 17, "/proc/self/oom_score_adj");

# Signals are blocked and not ignored, since a command would inherit that. Perl itself ignores this one.
$SIG{FPE} = "DEFAULT";
my ($all, $none, $exits_only) = map { pack "Q", $_ } ~0, 0, 1 << ($SIGCHLD - 1);
syscall($SIGPROCMASK, $SETMASK, $all, 0, 8) == 0 or exit;
open my $exits, "<&=", syscall($SIGNALFD, -1, $exits_only, 8, $CLOEXEC) or exit;
open my $guard, ">&=", 3 or exit;
fcntl $guard, $SETFD, 1 or exit;
open my $runner, ">&", 1 or exit;

my ($requests, $replies, %ids, %outputs) = ("", "");

# Children write their failures to the same socket, and only a short write is sure to stay in one piece.
sub flush { syswrite $runner, $replies if length $replies; $replies = "" }
sub reply { $replies .= "@_\n"; flush() if length($replies) > 2000 }

sub prepare {
  my ($id, $taken, $cwd, $stdin, $shared, $count, @env) = split /\0/, $_[0], -1;
  my @argv = splice @env, 0, $count;
  delete @outputs{ split " ", $taken };
  my ($input, $read, $write);
  # Both the runner and another user's command open the pipe again. Only those who hold it can reach it.
  open($input, "<", $stdin) && pipe($read, $write) && (!$shared || chmod 0666, $write)
    or reply("refused", $id, 0 + $!), return;
  # The first seven are the pid and what the child needs. The rest keep its files open and its pointers valid.
  [0, fileno $input, fileno $write, $cwd, $argv[0], pack("p*", @argv, undef), pack("p*", @env, undef),
    $id, $read, $input, $write, \@argv, \@env];
}

# Each page that either side touches after a fork costs a fault, so the forks come together and the child does little.
sub start {
  for my $job (@_) {
    next if $job->[0] = syscall $CLONE, $SIGCHLD, 0, 0, 0, 0;
    my $enlist = "watch " . syscall($SETSID) . "\n";
    syscall $WRITE, syscall($OPENAT, 0, $OOM_PATH, $WRONLY | $CLOEXEC), $oom_score, length $oom_score;
    syscall($WRITE, 3, $enlist, length $enlist) > 0
      && syscall($CHDIR, $job->[3]) == 0
      && syscall($DUP3, $job->[1], 0, 0) == 0
      && syscall($DUP3, $job->[2], 1, 0) == 1
      && syscall($DUP3, 1, 2, 0) == 2
      && syscall($SIGPROCMASK, $SETMASK, $none, 0, 8) == 0
      && syscall($EXECVE, $job->[4], $job->[5], $job->[6]);
    syswrite $runner, "broken $job->[7] " . (0 + $!) . "\n";
    exit 127;
  }
  my $errno = 0 + $!;
  for my $job (@_) {
    my ($pid, $id, $read) = @$job[0, 7, 8];
    reply("refused", $id, $errno), next if $pid < 0;
    ($ids{$pid}, $outputs{ fileno $read }) = ($id, $read);
    reply "started", $id, $pid, fileno $read;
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
  while (length($requests) >= 4 && length($requests) >= 4 + (my $size = unpack "N", $requests)) {
    push @jobs, prepare(substr substr($requests, 0, 4 + $size, ""), 4);
    start(splice @jobs) if @jobs == 16;
  }
  start(splice @jobs);
  reap();
}
# The runner is dead, and the guard may be too.
kill "KILL", map { -$_, $_ } keys %ids;
`;
