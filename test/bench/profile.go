package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// startProfiles takes a CPU profile of each process, if -profile asks for that. The result waits for them.
func (p product) startProfiles(workload string) (wait func()) {
	var taking sync.WaitGroup
	for _, service := range p.processes() {
		if *profile != "" {
			file := filepath.Join(*profile, strings.ReplaceAll(workload, " ", "-")+"."+service.Kind+".pprof")
			taking.Go(func() { p.check(os.WriteFile(file, p.get(service.HTTP+"/debug/pprof/profile?seconds=8"), 0o600)) })
		}
	}
	return taking.Wait
}
