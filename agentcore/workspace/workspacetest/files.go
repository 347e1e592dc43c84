package workspacetest

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
)

func fileChecks() map[string]func(rig) {
	return map[string]func(rig){
		"files keep their bytes": func(r rig) {
			for _, content := range []string{"", "a\r\n\x00\xff", strings.Repeat("0123456789", 300_000)} {
				r.must(r.w.WriteFile(r.ctx, "new/folder/ü #1", []byte(content)))
				if got := r.read(r.w.Root() + "/new/folder/ü #1"); got != content {
					r.Errorf("read %.20q (%d bytes), wrote %.20q (%d bytes)", got, len(got), content, len(content))
				}
			}
			r.expect("ls -A new/folder | grep -c .", "1\n")
		},
		"writing keeps modes and links": func(r rig) {
			r.expect("echo old >tool; chmod 751 tool; ln -s tool link; ln -s later dangling", "")
			r.must(r.w.WriteFile(r.ctx, "link", []byte("new\n")))
			r.must(r.w.WriteFile(r.ctx, "dangling", []byte("made\n")))
			r.expect("test -L link && test -L dangling && cat tool later", "new\nmade\n")
			info, err := r.w.Stat(r.ctx, "link")
			r.must(err)
			if info.Mode != 0o751 || info.Size != 4 {
				r.Errorf("Stat gave %+v", info)
			}
		},
		"missing files match fs.ErrNotExist": func(r rig) {
			_, openErr := r.w.Open(r.ctx, "missing")
			_, statErr := r.w.Stat(r.ctx, "missing")
			_, listErr := r.w.ReadDir(r.ctx, "missing")
			for _, err := range []error{openErr, statErr, listErr} {
				if !errors.Is(err, fs.ErrNotExist) {
					r.Errorf("got %v", err)
				}
			}
		},
		"only regular files are opened or written": func(r rig) {
			r.expect("mkfifo fifo; mkdir folder", "")
			for _, path := range []string{"fifo", "folder", "/dev/zero"} {
				if _, err := r.w.Open(r.ctx, path); err == nil || r.ctx.Err() != nil {
					r.Errorf("opening %s: %v", path, err)
				}
			}
			for _, path := range []string{"fifo", "folder"} {
				if err := r.w.WriteFile(r.ctx, path, nil); err == nil || r.ctx.Err() != nil {
					r.Errorf("writing %s: %v", path, err)
				}
			}
			if _, err := r.w.ReadDir(r.ctx, "fifo"); err == nil || r.ctx.Err() != nil {
				r.Errorf("listing a FIFO: %v", err)
			}
		},
		"folders are listed by name": func(r rig) {
			r.expect("mkdir -p d/b; echo x >d/c; ln -s b d/a", "")
			infos, err := r.w.ReadDir(r.ctx, "d")
			r.must(err)
			var got []string
			for _, info := range infos {
				got = append(got, info.Name+info.Mode.String()[:1])
			}
			if want := []string{"aL", "bd", "c-"}; !slices.Equal(got, want) {
				r.Errorf("got %v, want %v", got, want)
			}
		},
	}
}
