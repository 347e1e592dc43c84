package workspace

import "golang.org/x/sys/unix"

// allProcesses is empty if the system refuses; process groups are then all that is killed.
func allProcesses() []int {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for i := range processes {
		pids = append(pids, int(processes[i].Proc.P_pid))
	}
	return pids
}
