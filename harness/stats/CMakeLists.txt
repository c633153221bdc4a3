component(stats USES Boost::headers)
