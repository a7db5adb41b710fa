package runner

import "github.com/brine-cm/brine/internal/decl"

func (s *Services) runnerModules() []decl.Module {
	return []decl.Module{
		s.eventModule(),
		s.jobsModule(),
		s.manageModule(),
		s.testModule(),
	}
}

func (s *Services) wheelModules() []decl.Module {
	return []decl.Module{}
}
