package cli

import (
	"os"

	"github.com/spf13/pflag"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
)

// logFile is --log-file. Without it nothing is logged, since the console has the terminal.
type logFile struct {
	path string
	file *os.File
}

func (l *logFile) addFlag(flags *pflag.FlagSet) {
	flags.StringVar(&l.path, "log-file", "", "Append signalbox's and client-go's log to `FILE`")
}

func (l *logFile) open() (err error) {
	if l.path == "" {
		return nil
	}
	if l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return actions.BadInput("--log-file: %w", err)
	}
	kube.LogTo(l.file)
	return nil
}

func (l *logFile) close() {
	if l.file != nil {
		_ = l.file.Close()
	}
}
