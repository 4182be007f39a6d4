package sandbox_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
)

// The test runs itself as a parent, whose child holds a pipe open for as long as it lives.
func TestDaemonDiesWithAKilledParent(t *testing.T) {
	const role = "SANDBOX_TEST_PARENT"
	if os.Getenv(role) != "" {
		child := exec.Command("sh", "-c", "echo up; exec sleep 300")
		child.Stdout = os.Stdout
		process, err := sandbox.StartDaemon(child)
		if err != nil {
			t.Fatal(err)
		}
		t.Fatalf("the child ended first: %v", process.Wait())
	}

	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stdout = append(os.Environ(), role+"=1"), writer
	parent, err := sandbox.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	_ = writer.Close()
	if err := reader.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(reader).ReadString('\n'); line != "up\n" {
		t.Fatalf("the child said %q, %v; want up", line, err)
	}

	parent.Kill()

	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("the child outlived its parent: %v", err)
	}
}
