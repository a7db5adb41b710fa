package runner

import "github.com/brine-cm/brine/internal/decl"

func (s *Services) runnerModules() []decl.Module {
	return []decl.Module{
		s.cacheModule(),
		configModule(),
		s.docModule(),
		s.eventModule(),
		s.fileserverModule(),
		s.gitPillarModule(),
		s.jobsModule(),
		s.manageModule(),
		s.mineModule(),
		s.pillarModule(),
		s.saltModule(),
		saltutilModule(),
		s.testModule(),
	}
}

func (s *Services) wheelModules() []decl.Module {
	return []decl.Module{s.settingsModule(), s.keyModule(), s.minionsModule()}
}
